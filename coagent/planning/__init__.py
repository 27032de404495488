"""The exo-cortex, which learns a model of its partner's world, plans in it and gives advice."""
