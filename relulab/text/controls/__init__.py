"""marimo widgets, and where they stand on the page. The notebooks wire them to the views.

Choices are dropdowns because marimo's radio buttons and tabs do not follow the arrow keys.
"""
