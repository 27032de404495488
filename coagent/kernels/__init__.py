"""Compiled arithmetic. Callers validate input and own the arrays."""
