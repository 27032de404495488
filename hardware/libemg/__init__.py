"""The decisions that LibEMG sends over UDP. Not tried against the real library."""
