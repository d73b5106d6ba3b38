"""Steering and watching a run."""
