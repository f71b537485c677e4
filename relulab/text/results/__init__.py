"""A run on disk: its format, and making, saving, reading and verifying one."""
