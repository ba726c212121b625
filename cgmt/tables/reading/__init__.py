"""From a file's bytes to numbers, with messages that name the user's row and column."""
