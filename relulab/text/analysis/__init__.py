"""Questions put to a trained network. Plain functions that need no notebook."""
