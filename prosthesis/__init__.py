"""The arm interface, the simulated arm, myoelectric control and adaptive switching."""
