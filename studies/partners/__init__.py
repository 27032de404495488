"""Partners that learn."""
