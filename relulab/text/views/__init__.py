"""How things look: terminal text, escaped HTML, SVG and figures."""
