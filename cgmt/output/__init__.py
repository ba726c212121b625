"""Results, and how they are printed and saved."""
