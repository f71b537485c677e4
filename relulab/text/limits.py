"""How large an experiment may be. Input past a limit is refused before memory is spent on it."""

FILE_BYTES = 200_000_000  # also once unpacked
ROWS = 1_000_000
COLUMNS = 1_000
MESSAGE_CHARACTERS = 100_000
WORDS = 20_000
NEURONS = 256
EPOCHS = 10_000
BATCH_SIZE = 1_000_000
SWEEP_SEEDS = 200_000
SEED = 2**32 - 1  # torch's generator ignores higher bits, so larger seeds would repeat smaller ones
LEARNING_RATE = 1e30  # Adam's step must fit a 32-bit float

# Sizes that multiply.
MESSAGES_TIMES_NEURONS = 10_000_000  # the archive holds three numbers for each
SEEDS_TIMES_PARAMETERS = 20_000_000  # the archive holds every one
BATCH_TIMES_WORDS = 100_000_000  # a batch is one dense matrix
