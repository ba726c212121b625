"""Choosing a radius or a penalty, and a sample size, from the predicted risks."""
