"""Small decision problems with exact solutions, for agents to learn and plan in."""
