"""The cgmt command line."""
