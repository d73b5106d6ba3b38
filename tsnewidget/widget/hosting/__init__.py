"""What the notebook around a widget calls for: letting go when a cell runs again, and a static picture."""
