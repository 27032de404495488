"""What every arm, simulated or real, has in common."""
