"""How large an experiment may be. Input past a limit is refused before memory is spent on it.

These apply to new work only. A saved run opens whatever they are today. `reader/limits.py` has those on files.
"""

# Sizes that multiply.
MESSAGES_TIMES_NEURONS = 10_000_000  # the archive holds three numbers for each
SEEDS_TIMES_PARAMETERS = 12_000_000  # the archive holds every one. This keeps saving under 2 GB of memory.
BATCH_TIMES_WORDS = 100_000_000  # a batch is one dense matrix

# An imported model. The archive holds 8 bytes for each weight.
IMPORTED_WORDS = 1_000_000
IMPORTED_WEIGHTS = 25_000_000
