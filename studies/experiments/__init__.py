"""The one experiment runner, which `demo`, `reproduce` and `sweep` share."""
