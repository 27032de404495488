"""A simulated five-joint arm, the things around it, and simulated people who drive it."""
