"""Many general value functions, learned at once from one stream of features."""
