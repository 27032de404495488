"""The checks that `coagent doctor` makes of a machine."""
