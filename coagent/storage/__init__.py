"""Saved agents."""
