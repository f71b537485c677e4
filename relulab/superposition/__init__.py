"""The superposition lab: the model of Elhage et al., "Toy Models of Superposition" (2022), in NumPy."""
