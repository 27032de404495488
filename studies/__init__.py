"""Tasks, simulated and learning partners, studies and published experiments."""
