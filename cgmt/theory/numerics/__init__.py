"""Root finding, minimisation and quadrature, for many settings at once or to many digits."""
