"""Driving an arm by hand or by muscle, outside any task."""
