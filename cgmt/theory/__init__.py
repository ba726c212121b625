"""Exact predictions in the limit of many samples and features."""
