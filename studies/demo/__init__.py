"""The demonstration: a simulated Frost Hollow player, alone and with co-agents in another process."""
