"""The network, its two trainers, and how it is scored. Only `module.py` and `loop.py` import torch."""
