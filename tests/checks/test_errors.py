import pickle

import numpy as np
import pytest

import cgmt
from cgmt.checks.errors import ArgumentError, MissingExtraError, TableError
from cgmt.simulation import runner


def through_pickle(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), str(error))
    return copy


@pytest.mark.parametrize(
    "error",
    [
        ArgumentError("eps", "must be finite"),
        TableError("row 3 is short", {"drop": "row 3"}),
        MissingExtraError("this needs scikit-learn"),
        cgmt.ConvergenceError("it stopped"),
    ],
)
def test_plain_errors_cross_between_processes(error):
    assert vars(through_pickle(error)) == vars(error)


def test_errors_keep_their_results(monkeypatch):
    with pytest.raises(cgmt.SeparableError) as separable:
        cgmt.train_classifier([[-1], [1]], [-1, 1], 0.1)
    assert np.array_equal(through_pickle(separable.value).fit.coef, separable.value.fit.coef)
    monkeypatch.setattr(runner.cost, "steps_that_fit", lambda *_: 10)
    with pytest.raises(cgmt.TrialError) as failed:
        cgmt.compare(2, [0.5, 3], trials=2, jobs=1)
    assert through_pickle(failed.value).result.rows() == failed.value.result.rows()
