"""Tasks that a person, a simulated participant or an agent can play."""
