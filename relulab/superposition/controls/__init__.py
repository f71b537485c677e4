"""What the reader of the superposition lab can choose, and how each topic is laid out."""
