"""Emulated devices, which speak the real ones' bytes with the simulated arm behind them."""
