"""The attention lab: an induction circuit, grown in a toy transformer and found in a real one."""
