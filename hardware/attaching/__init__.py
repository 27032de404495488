"""Feeding a source to a co-agent on the service."""
