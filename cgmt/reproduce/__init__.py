"""The figures of Javanmard et al. (2020) and Ribeiro et al. (2023). `catalogue` lists and draws them."""
