"""One module for each form in which people save messages. `tables.py` chooses among them."""
