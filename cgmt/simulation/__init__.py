"""Real training on random data, to check the theory against."""
