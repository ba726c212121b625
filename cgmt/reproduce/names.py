"""The figures' names and what each shows. Listing them loads nothing else."""

FIGURES = {
    "javanmard-1": "AR against SR: the curves approach the Pareto front as delta grows",
    "javanmard-2": "SR against eps for delta < 1, where adversarial training lowers SR",
    "javanmard-3": "SR against eps for delta > 1, where the gain fades as delta grows",
    "javanmard-4": "double descent: the peak moves with eps",
    "ribeiro-1": "diabetes: the linf path follows the Lasso's",
    "ribeiro-2": "the interpolation threshold grows with p/n",
    "ribeiro-3": "diabetes: the l2 path beside ridge's",
    "ribeiro-4": "training error drops to zero at the threshold",
    "ribeiro-5": "why the drop is abrupt, for one sample",
    "ribeiro-6": "test error on genotypes, against the number of markers",
    "ribeiro-thresholds": "figure 2 for each data model",
    "ribeiro-training-error": "figure 4 for each data model",
    "ribeiro-test-error": "test error for each data model",
    "ribeiro-pivotal": "the pivotal radius needs no noise level",
}
