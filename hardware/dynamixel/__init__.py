"""ROBOTIS Dynamixel servos. Not run on a physical device."""
