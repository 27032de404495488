"""Blind sweep: swing an unseen arm between two walls, guided by load feedback."""
