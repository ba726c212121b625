"""From a file or a DataFrame to a grid of cells under a header. polars does the parsing."""
