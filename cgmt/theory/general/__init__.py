"""Any loss, noise and covariance: a row side and a coefficient side, and the equations that join them."""
