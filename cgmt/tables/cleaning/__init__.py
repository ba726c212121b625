"""From a grid of cells to columns of numbers and levels: what each column is, and which rows and columns are data."""
