"""The circles lab: a network with a hand-written backward pass, in NumPy."""
