"""Foraging in dark rooms, where the aid is advice on which way to go."""
