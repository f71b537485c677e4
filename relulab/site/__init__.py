"""The labs as static files: the same notebooks and package, run in the reader's browser by Pyodide."""
