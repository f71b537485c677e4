"""Finding the parts of a model that produce a behaviour, and testing the claim."""
