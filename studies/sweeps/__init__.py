"""A grid of settings and seeds from a TOML file, run here or on a cluster."""
