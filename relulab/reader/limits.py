"""How large a user's file may be. Input past a limit is refused before memory is spent on it."""

FILE_BYTES = 200_000_000  # also once unpacked
ROWS = 1_000_000
COLUMNS = 1_000
MESSAGE_CHARACTERS = 100_000
ROW_CHARACTERS = 10_000_000  # a line, a cell or a JSON object
