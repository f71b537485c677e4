raise ImportError("The labs must run without this library.")
