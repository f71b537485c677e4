"""The state, the scene that follows from it, and each topic's controls."""
