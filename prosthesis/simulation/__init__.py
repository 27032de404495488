"""A simulated five-joint arm, and the things around it."""
