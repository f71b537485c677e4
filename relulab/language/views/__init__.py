"""HTML and SVG, as plain strings."""
