"""The animal-learning problems of Rafiee et al., and their linear baseline."""
