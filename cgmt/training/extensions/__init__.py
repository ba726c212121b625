"""The further results of Ribeiro et al. (2023), and the ordinary estimators that they compare with."""
