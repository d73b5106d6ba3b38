"""Colouring, inspecting, selecting and labelling the rows."""
