"""One algorithm a file. `loop` runs them, and `schedule` says in which order."""
