import json
import re
from dataclasses import replace

import numpy as np
import pytest

import cgmt
from cgmt.model.noise import noise_named
from cgmt.simulation import runner


@pytest.mark.parametrize("design", ["implicit", "gaussian"])
def test_theory_and_training_agree_on_both_sides_of_the_peak(design):
    result = cgmt.compare([0.5, 2], 0.5, p=1000, design=design, jobs=1)
    assert result.agrees.all()
    assert result.gap.max() <= 1e-8
    assert max(np.abs(z).max() for z in (result.sr_z, result.ar_z, result.norm_z)) < 4
    assert np.all(result.sr_se < 0.01 * result.sr)


def test_a_wrong_theory_would_not_agree(monkeypatch):
    monkeypatch.setattr("cgmt.simulation.compare.predict", lambda delta, eps, **rest: cgmt.predict(delta, 0.42))
    assert cgmt.compare(2, 0.5, p=400, jobs=1).agrees is False


def test_least_squares_has_its_exact_finite_mean():
    result = cgmt.simulate(2, 0, p=20, trials=1000, jobs=1)
    assert abs(result.sr - (1 + 20 / (40 - 20 - 1))) < 4 * result.sr_se


@pytest.mark.parametrize("design", ["implicit", "gaussian"])
def test_numbers_depend_on_the_seed_and_not_on_jobs_or_neighbours(design):
    grid = {"delta": [[0.5], [2]], "eps": [0.2, 0.6], "p": 60, "trials": 4, "design": design}
    serial = cgmt.simulate(**grid, jobs=1).each["sr"]
    assert np.array_equal(serial, cgmt.simulate(**grid, jobs=2).each["sr"])
    assert cgmt.simulate(2, 0.6, p=60, trials=2, design=design).each["sr"] == pytest.approx(serial[1, 1, :2], rel=1e-7)
    assert not np.any(serial == cgmt.simulate(**grid, seed=1).each["sr"])


def test_constant_trials_have_no_z_score():
    for result in (cgmt.compare(2, 5, p=50), cgmt.compare(3, 0.2, sigma=0, p=50)):
        assert (result.sr_z, result.ar_z, result.norm_z, result.agrees) == (None, None, None, True)
    assert cgmt.simulate(2, 0.5, p=20, trials=1).sr_se is None


def test_progress_counts_every_fit():
    seen = []
    cgmt.simulate(2, [0.1, 0.2], p=10, trials=3, progress=lambda *counts: seen.append(counts))
    assert seen[-1] == (6, 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 10**10}, "p up to .* would fit"),
        ({"p": 2.5}, "p must be a whole number"),
        ({"delta": np.inf}, "delta times p"),
        ({"delta": 1e-9}, "delta times p"),
        ({"trials": 0}, "trials must be at least 1"),
        ({"seed": -1}, "seed must"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        cgmt.simulate(**{"delta": 2, "eps": 0.5, **options})


def test_the_theory_is_universal_in_the_features_but_not_in_the_noise():
    for design in ("rademacher", "student-t"):
        assert cgmt.compare(2, 0.5, p=300, design=design, jobs=1).agrees
    assert cgmt.compare(2, 0.5, p=3000, noise="student-t", dof=3, jobs=1).agrees is False


@pytest.mark.parametrize(("noise", "dof"), [("laplace", None), ("student-t", 3.0), ("student-t", 50.0)])
def test_adversarial_risk_uses_the_noise_s_own_mean_size(noise, dof):
    rng = np.random.default_rng(0)
    for error in (0.0, 0.5):
        law = noise_named(noise, dof or 5)
        sample = law.draw(10**6, rng) + np.sqrt(error) * rng.standard_normal(10**6)
        ratio = law.mean_abs_ratio(np.ones(1), np.full(1, error))
        assert ratio * np.sqrt(1 + error) == pytest.approx(np.abs(sample).mean(), rel=4e-3)


def test_jobs_are_fitted_to_the_memory(monkeypatch):
    seen, map_locally = [], runner.workers.map_locally
    monkeypatch.setattr(runner, "available_bytes", lambda: 1.5e8)
    monkeypatch.setattr(
        runner.workers, "map_locally", lambda f, items, jobs: seen.append(jobs) or map_locally(f, items, jobs)
    )
    cgmt.simulate(2, 0.5, p=10_000, trials=2, jobs=2)
    assert set(seen) == {1}
    with pytest.raises(ValueError, match=r"p up to \d\d,\d\d\d would fit"):
        cgmt.simulate(2, 0.5, p=10**6)


def test_a_trial_that_cannot_finish_leaves_its_setting_without_a_mean(monkeypatch, cli):
    monkeypatch.setattr(runner.cost, "steps_that_fit", lambda *_: 10)
    status, out, err = cli("compare --delta 2 --eps 0.5,3 --trials 2 --jobs 1 --format json")
    failed, fine = json.loads(out)
    assert (status, failed["sr"], failed["agrees"], fine["sr"]) == (1, None, False, pytest.approx(2))
    assert "delta=2, eps=0.5" in err


def test_a_run_that_could_miss_a_tenth_is_undecided(cli):
    outcome = cli("compare --delta 1 --eps 0.002 --noise student-t --dof 2.1 --p 200 --jobs 1")
    assert "agrees undecided" in " ".join(outcome.out.split())
    assert re.search(r"Undecided at delta = 1, eps = 0.002, p = 200: .* Try --p \d{5,}\.", outcome.err)
    assert cgmt.compare(2, 0.5, p=50, trials=1).rows()[0].items() >= {"agrees": None, "trials_needed": 20}.items()


def test_the_advice_decides():
    result = cgmt.compare(2, 0.5, p=[30, 120, 1000], jobs=1)
    assert result.agrees.tolist() == [None, None, True]
    assert not result.agrees.all()
    assert result.trials_needed.mask.tolist() == [True, False, True]  # at p = 30 the bias alone is too large
    assert cgmt.compare(2, 0.5, p=result.p_needed[:2].data, jobs=1).agrees.all()
    assert cgmt.compare(2, 0.5, p=120, trials=result.trials_needed[1], jobs=1).agrees is True


@pytest.mark.parametrize("name", ["sr", "ar", "norm"])
def test_a_theory_that_is_far_off_never_agrees(monkeypatch, name):
    def wrong(*setting, **options):
        right = cgmt.predict(*setting, **options)
        return replace(right, **{name: 1.2 * getattr(right, name)})

    monkeypatch.setattr("cgmt.simulation.compare.predict", wrong)
    verdicts = cgmt.compare([[0.5], [1], [2]], 0.3, p=[10, 40, 300], jobs=1).agrees
    assert set(verdicts.ravel()) == {False, None}
