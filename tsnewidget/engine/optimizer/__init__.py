"""The iterations: one kernel that sums the forces and takes the step."""
