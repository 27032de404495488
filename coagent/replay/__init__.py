"""Learning from a recording as if it were live, and saying how it went."""
