"""The robust solver: a primal-dual interior-point method that joins a loss (the rows) to a norm (the cone)."""
