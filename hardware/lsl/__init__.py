"""Lab Streaming Layer: signals in, markers out."""
