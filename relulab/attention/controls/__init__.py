"""The attention lab's state, and each topic's controls."""
