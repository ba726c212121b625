"""The proximal method of multipliers, with semismooth Newton steps."""
