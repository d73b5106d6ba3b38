"""What the notebook around a widget calls for: its cells, and a static picture."""
