"""Argument checks, and the errors that cgmt raises on purpose."""
