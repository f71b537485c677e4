"""What the reader of the grokking lab can choose, and how each topic is laid out."""
