"""HTML and SVG for the attention lab, as plain strings."""
