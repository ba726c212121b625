"""Training with scikit-learn's interface."""
