"""What Dynamixel and Feetech buses have in common."""
