"""Learning when an event is near, and deciding when to say so."""
