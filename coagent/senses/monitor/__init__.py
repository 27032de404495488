"""The live plots of `coagent monitor`."""
