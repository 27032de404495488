"""Plots, pages and tables that people read."""
