"""The general value functions inside a co-agent."""
