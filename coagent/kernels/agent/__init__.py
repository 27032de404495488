"""The compiled step of a co-agent. `stepping` shows the order of its parts."""
