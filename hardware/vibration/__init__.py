"""Vibration motors on an Arduino. Not run on a physical device."""
