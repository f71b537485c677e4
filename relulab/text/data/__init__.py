"""Messages: where they come from, how they are split, and how their words are counted."""
