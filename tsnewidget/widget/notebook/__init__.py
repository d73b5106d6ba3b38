"""What the notebook around a widget calls for: its cells, its magic, and a static picture."""
