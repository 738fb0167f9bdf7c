"""Models: each learns class probabilities from a graph and its labels."""
