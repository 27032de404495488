"""Frost Hollow in real time: gather heat in the open, and reach shelter before the wind."""
