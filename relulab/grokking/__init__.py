"""A network that first memorises addition on a clock, and much later learns it."""
