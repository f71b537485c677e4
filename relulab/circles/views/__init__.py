"""Views for the circles lab. Class 1 is orange and class 0 is blue."""
