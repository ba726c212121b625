"""The limiting risks of adversarially trained linear regression, and of ordinary estimators."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Real, broadcast, one_of
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import ATTACKS, BASELINES
from cgmt.model.populations import Model, groups_of
from cgmt.output.results import IF_SET, Result
from cgmt.theory.isotropic import risks as isotropic
from cgmt.theory.isotropic.phases import named


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Result):
    """The standard risk `sr`, the adversarial risk `ar` at `eps_test`, and the `norm` that training penalises.

    Estimators with an ℓ1 penalty also have the share of coefficients that are nonzero (`support`), and
    that share among the truly nonzero (`tpr`) and the truly zero (`fpr`). `attack` and `test_attack`
    are None where both are ℓ2.
    """

    delta: Real
    eps: Real = field(metadata=IF_SET)
    estimator: str | None = field(default=None, kw_only=True, metadata=IF_SET)
    penalty: Real = field(default=None, kw_only=True, metadata=IF_SET)
    sigma: Real
    signal: Real
    eps_test: Real
    attack: str | None = field(default=None, kw_only=True, metadata=IF_SET)
    test_attack: str | None = field(default=None, kw_only=True, metadata=IF_SET)
    sr: Real
    ar: Real
    norm: Real
    support: Real = field(default=None, kw_only=True, metadata=IF_SET)
    tpr: Real = field(default=None, kw_only=True, metadata=IF_SET)
    fpr: Real = field(default=None, kw_only=True, metadata=IF_SET)
    phase: Any


def predict(
    delta: ArrayLike,
    eps: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    eps_test: ArrayLike | None = None,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
    method: str = "reduced",
    digits: int | None = None,
) -> Prediction:
    """The risks of training at radius `eps` on n = δp samples, as p → ∞. Numeric arguments broadcast.

    `eps_test` defaults to `eps`, and `test_attack` to `attack`. An ℓ∞ radius ε means ε/√p per
    coordinate. `model` is a `Spectrum` or a `Sparse`; by default the features are isotropic.

    For isotropic ℓ2 only: `method="minimax"` solves the paper's five-variable problem instead of
    its reduction, and with `digits` the arguments are read as decimal text and the results are
    Decimals with that many correct significant digits.
    """
    one_of("method", method, isotropic.METHODS)
    test_attack = checked_test_attack(attack, test_attack)
    eps_test = eps if eps_test is None else eps_test
    setting = broadcast(digits is not None, delta=delta, eps=eps, sigma=sigma, signal=signal, eps_test=eps_test)
    groups = groups_of(model, attack, test_attack)
    if attack == test_attack == "l2" and (model is None or groups.is_white):
        sr, ar, norm, phase = isotropic.solve(setting, method, digits)
        return Prediction(*[*setting, sr, ar, norm, named(phase)])
    if digits is not None or method != "reduced":
        raise ArgumentError("method" if digits is None else "digits", "is only for the isotropic model and l2 attacks")
    from cgmt.theory.general.risks import limiting_risks

    found = limiting_risks(groups, "adversarial", attack, test_attack, *setting)
    attacks = {} if attack == test_attack == "l2" else {"attack": attack, "test_attack": test_attack}
    return Prediction(*setting, **{**attacks, **found})


def predict_baseline(
    estimator: str,
    delta: ArrayLike,
    penalty: ArrayLike = 0.0,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    eps_test: ArrayLike = 0.5,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
) -> Prediction:
    """`predict` for an ordinary estimator. With L = ‖y − Xθ‖²/2n and λ the `penalty`, they minimise:

    "ridge": L + λ‖θ‖₂²/2;  "lasso": L + λ‖θ‖₁/√p;  "sqrt-lasso": √(2L) + λ‖θ‖₁/√p;
    "min-l2" and "min-l1": L, and then that norm. There is no attack in training, so `attack` is the one at test time.
    """
    from cgmt.theory.general.risks import limiting_risks

    loss, dual_of = BASELINES[one_of("estimator", estimator, BASELINES)]
    test_attack = checked_test_attack(attack, test_attack)
    setting = broadcast(delta=delta, penalty=penalty, sigma=sigma, signal=signal, eps_test=eps_test)
    if estimator.startswith("min-") and np.any(setting[1]):
        raise ArgumentError("penalty", f"must be 0 for {estimator}, which has none, got {np.max(setting[1]):g}")
    found = limiting_risks(groups_of(model, dual_of, test_attack), loss, dual_of, test_attack, *setting)
    ratio, weight, *rest = setting
    return Prediction(ratio, None, *rest, estimator=estimator, penalty=weight, test_attack=test_attack, **found)


def checked_test_attack(attack: str, test_attack: str | None) -> str:
    one_of("attack", attack, ATTACKS)
    return attack if test_attack is None else one_of("test_attack", test_attack, ATTACKS)
