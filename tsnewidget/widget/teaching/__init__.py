"""For the classroom: the playground, and the overlay that shows how a force is summed."""
