"""A map drawn by matplotlib, as js/views draws it on the screen. Sizes are in CSS pixels, 96 to an inch.

matplotlib is slow to import, so the modules that use it are imported only where a figure is wanted.
"""
