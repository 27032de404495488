"""Published experiments, as `coagent reproduce` runs them."""
