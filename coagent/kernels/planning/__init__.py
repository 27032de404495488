"""The exo-cortex's arithmetic: cells, model, search, options and advice."""
