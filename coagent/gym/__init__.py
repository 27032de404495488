"""Gymnasium wrappers: pair any environment with a co-agent, or make it continuing."""
