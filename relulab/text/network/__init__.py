"""The classifier, its two trainers, and how it is scored."""
