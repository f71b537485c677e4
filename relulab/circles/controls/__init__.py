"""What the reader of the circles lab can choose, and how each topic is laid out."""
