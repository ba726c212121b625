"""The limiting risks of adversarially trained linear regression, and of ordinary estimators."""

from __future__ import annotations

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from cgmt.arrays import Numbers, Words
from cgmt.checks.arguments import one_of
from cgmt.checks.errors import ArgumentError
from cgmt.checks.grids import broadcast
from cgmt.model.estimator import Adversarial, baseline_named
from cgmt.model.populations import Model
from cgmt.model.scenario import Scenario, scenario_of
from cgmt.output.results import IF_SET, Result, optional
from cgmt.theory.isotropic.risks import METHODS, isotropic_limit
from cgmt.theory.limit import Limit
from cgmt.theory.regime import Regime, named


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Prediction(Result):
    """The result of `predict`, `predict_baseline` and `best_penalty`.

    Attributes
    ----------
    delta, sigma, signal, eps_test : float or ndarray
        The setting.
    eps : float, ndarray or None
        The training radius; None for an ordinary estimator.
    estimator : str or None
        An ordinary estimator's name; None for adversarial training.
    penalty : float, ndarray or None
        Its penalty.
    attack, test_attack : str or None
        The attacks in training and in AR; None where both are ℓ2.
    sr : float or ndarray
        The standard risk: the mean squared error on a new row.
    ar : float or ndarray
        The adversarial risk: the same under the worst attack of radius `eps_test`.
    norm : float or ndarray
        The norm that training penalises: ‖θ‖₂, or ‖θ‖₁/√p.
    support : float, ndarray or None
        With an ℓ1 penalty, the share of the coefficients that are not zero.
    tpr, fpr : float, ndarray or None
        That share among the coefficients that are truly not zero, and among those that truly are.
    phase : str or ndarray of str
        "zero", "least-squares" (no penalty), "exact-recovery" or "regular".

    Examples
    --------
    >>> cgmt.predict(2, [0, 0.5, 2]).phase.tolist()
    ['least-squares', 'regular', 'zero']
    """

    delta: Numbers
    eps: Numbers | None = field(metadata=IF_SET)
    estimator: str | None = field(metadata=IF_SET)
    penalty: Numbers | None = field(metadata=IF_SET)
    sigma: Numbers
    signal: Numbers
    eps_test: Numbers
    attack: str | None = field(metadata=IF_SET)
    test_attack: str | None = field(metadata=IF_SET)
    sr: Numbers
    ar: Numbers
    norm: Numbers
    support: Numbers | None = field(metadata=IF_SET)
    tpr: Numbers | None = field(metadata=IF_SET)
    fpr: Numbers | None = field(metadata=IF_SET)
    phase: Words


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
    """The exact risks of adversarial training on n = δp samples, in the limit p → ∞.

    The features x are Gaussian, and y = xᵀθ₀ + σ·noise. Training minimises the mean of (|y − xᵀθ| + ε‖θ‖*)², which is
    the squared error under the worst attack; ‖·‖* is ℓ2 for an ℓ2 attack and ℓ1 for an ℓ∞ one. On a new row, the
    standard risk is SR = E(y − xᵀθ)², and the adversarial risk is AR = E(|y − xᵀθ| + ε_test‖θ‖*)².

    The numeric arguments broadcast together.

    Parameters
    ----------
    delta : array_like
        Samples per feature, n/p. It may be `inf`, for unlimited data.
    eps : array_like
        The radius of the attack in training. An ℓ∞ radius ε means ε/√p on each coordinate.
    sigma : array_like, default 1
        The standard deviation of the noise.
    signal : array_like, default 1
        The length of the true coefficients, V = ‖θ₀‖₂.
    eps_test : array_like, optional
        The radius of the attack in AR. By default it is `eps`.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker in training.
    test_attack : {"l2", "linf"}, optional
        The norm that bounds the attacker in AR. By default it is `attack`.
    model : Spectrum, Sparse or Model, optional
        The features' covariance and the law of θ₀. By default both are isotropic.
    method : {"reduced", "minimax"}, default "reduced"
        Whether to solve one scalar equation, or the five-variable minimax as Javanmard et al. (2020) state it.
        The second is only for isotropic features and ℓ2 attacks.
    digits : int, optional
        Read the arguments as decimal text, and give Decimals with this many correct significant digits, up to 1000.
        It is only for isotropic features and ℓ2 attacks.

    Returns
    -------
    Prediction
        With the standard risk `sr`, the adversarial risk `ar`, the estimator's `norm` and the `phase`. Under ℓ∞
        it also has `support`, `tpr` and `fpr`.

    Raises
    ------
    ConvergenceError
        If a setting's equations could not be solved to 1e-9.

    Examples
    --------
    >>> result = cgmt.predict(2, 0.5)
    >>> round(result.sr, 6), round(result.ar, 6)
    (1.420723, 2.314243)
    >>> cgmt.predict([0.5, 2, 10], 0.5).sr.round(3).tolist()
    [2.404, 1.421, 1.249]
    >>> cgmt.predict("2", "0.5", digits=20).sr
    Decimal('1.4207233453069583859')
    """
    is_literal = one_of("method", method, METHODS) == "minimax"
    scenario = scenario_of(attack, test_attack, model)
    eps_test = eps if eps_test is None else eps_test
    delta, eps, sigma, signal, eps_test = broadcast(
        digits is not None, delta=delta, eps=eps, sigma=sigma, signal=signal, eps_test=eps_test
    )
    return prediction(scenario, Regime(delta, eps, sigma, signal), eps_test, is_literal, digits)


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
    """The exact risks of an ordinary estimator, in the limit of `predict`.

    Parameters
    ----------
    estimator : {"ridge", "lasso", "sqrt-lasso", "min-l2", "min-l1"}
        With L = ‖y − Xθ‖²/2n, the first three minimise L + λ‖θ‖₂²/2, L + λ‖θ‖₁/√p and √(2L) + λ‖θ‖₁/√p.
        The last two minimise L, and then that norm.
    delta : array_like
        Samples per feature, n/p.
    penalty : array_like, default 0
        The weight λ.
    sigma, signal : array_like, default 1
        As in `predict`.
    eps_test : array_like, default 0.5
        The radius of the attack in AR.
    attack, test_attack : {"l2", "linf"}
        There is no attack in training, so either names the one in AR; `test_attack` does if both are given.
    model : Spectrum, Sparse or Model, optional
        As in `predict`.

    Returns
    -------
    Prediction
        With `sr`, `ar`, `norm` and `phase`, and for an ℓ1 penalty `support`, `tpr` and `fpr`.

    Examples
    --------
    >>> round(cgmt.predict_baseline("ridge", 2, penalty=0.5).sr, 6)
    1.414214
    """
    baseline = baseline_named(estimator)
    scenario = scenario_of(attack, test_attack, model, baseline)
    *numbers, eps_test = broadcast(delta=delta, penalty=penalty, sigma=sigma, signal=signal, eps_test=eps_test)
    regime = Regime(*numbers)
    baseline.check_penalty(regime.strength)
    return prediction(scenario, regime, eps_test)


def prediction(
    scenario: Scenario, regime: Regime[Numbers], eps_test: Numbers, is_literal: bool = False, digits: int | None = None
) -> Prediction:
    """`predict` for any scenario, at numbers that are checked and broadcast."""
    limit = limit_of(scenario, regime, eps_test, is_literal=is_literal, digits=digits)
    labels = scenario.labels
    is_adversarial = isinstance(scenario.estimator, Adversarial)
    return Prediction(
        delta=regime.delta,
        eps=regime.strength if is_adversarial else None,
        estimator=labels.estimator,
        penalty=None if is_adversarial else regime.strength,
        sigma=regime.sigma,
        signal=regime.signal,
        eps_test=eps_test,
        attack=labels.attack,
        test_attack=labels.test_attack,
        sr=limit.sr,
        ar=limit.ar,
        norm=limit.norm,
        support=limit.support,
        tpr=None if limit.tpr is None else optional(limit.tpr),
        fpr=None if limit.fpr is None else optional(limit.fpr),
        phase=named(limit.phase),
    )


def limit_of(
    scenario: Scenario,
    regime: Regime[Numbers],
    eps_test: Numbers,
    *,
    is_literal: bool = False,
    digits: int | None = None,
    strict: bool = True,
) -> Limit:
    """By the solver that suits the scenario. Without `strict`, the general one gives NaN where it fails."""
    if scenario.has_one_root:
        return isotropic_limit(regime, eps_test, is_literal, digits)
    if is_literal or digits is not None:
        raise ArgumentError("method" if digits is None else "digits", "is only for the isotropic model and l2 attacks")
    from cgmt.theory.general.risks import general_limit

    return general_limit(scenario, regime, eps_test, strict)
