"""Instruments: faults follow hidden pairs among many flashing lamps, and each needs its own guard."""
