"""Options that mean the same in every command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

import cgmt
from cgmt.checks.errors import ArgumentError
from cgmt.output.files import check_writable
from cgmt_cli.grids import FORMS, NUMBERS, as_grid

Decorator: TypeAlias = Callable[[Any], Any]

GRID_HELP = f"NUMBERS is {FORMS}. Several lists or ranges make a grid."


def option_name(name: str) -> str:
    """A Python argument's name, or several joined by "and", as the command line spells it."""
    spelled = {
        "X": "the data",
        "y": "the target",
        "fraction": "--sparsity",
        "model": "--spectrum",
        "classes": "--classify",
        "path": "the model",
    }
    return " and ".join(spelled.get(part, "--" + part.replace("_", "-")) for part in name.split(" and "))


def group(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def numbers(name: str, text: str, default: str | None = None, **settings: Any) -> Decorator:
    """A numeric option. The library holds the default, and `default` only describes it."""
    return click.option(name, type=NUMBERS, help=text + (f"  [default: {default}]" if default else ""), **settings)


def choice(name: str, choices: str, text: str) -> Decorator:
    """One of several words, of which the first is the library's default."""
    words = choices.split()
    return click.option(name, type=click.Choice(words), help=f"{text}  [default: {words[0]}]")


def delta(default: str | None = None) -> Decorator:
    return numbers("--delta", "Samples per feature, n/p; inf for unlimited data.", default)


def eps(default: str | None = None) -> Decorator:
    return numbers("--eps", "Attack radius in training.", default)


def eps_test(default: str) -> Decorator:
    return numbers("--eps-test", "Attack radius at test time, for AR.", default)


def features(text: str, default: str | None = None) -> Decorator:
    return numbers("--p", text, default)


samples = numbers("--n", "Number of samples; with --p, it stands for --delta.")
sizes = group(samples, features("Number of features, for --n."))
scales = group(
    numbers("--sigma", "Standard deviation of the noise.", "1"),
    numbers("--signal", "Norm of the true coefficients, V.", "1"),
)
attack = choice("--attack", "l2 linf", "The norm that bounds the attacker.")
model = group(
    attack,
    click.option(
        "--test-attack", type=click.Choice(["l2", "linf"]), help="The attack at test time.  [default: --attack]"
    ),
    click.option("--sparsity", type=float, help="The share of the true coefficients that are not zero."),
    click.option(
        "--spectrum", metavar="FILE|power:EXPONENT|ar1:RHO", help="The eigenvalues of the features' covariance."
    ),
)
BASELINES = "ridge lasso sqrt-lasso min-l2 min-l1"
estimator = group(
    choice(
        "--estimator", f"adversarial {BASELINES}", "An ordinary estimator takes --penalty, and its --eps-test is 0.5."
    ),
    numbers("--penalty", "Weight of an ordinary estimator's penalty.", "0"),
)
digits = click.option("--digits", type=int, help="Give this many correct significant digits, up to 1000.")
output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    show_default=True,
    help="JSON and CSV have full precision.",
)
running = group(
    click.option("--jobs", type=int, help="Trials to run at once; no number depends on it.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask scheduler."),
    click.option(
        "--store",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Save each finished trial here, and reuse those it has.",
    ),
)
trials = group(
    click.option("--trials", type=int, help="Random data sets for each setting.  [default: 20]"),
    click.option("--seed", type=int, help="Seed of the random data.  [default: 0]"),
    choice(
        "--design",
        "auto implicit gaussian rademacher student-t",
        "Law of the features. auto is the faster Gaussian: implicit (drawn only where needed) or dense.",
    ),
    choice("--noise", "gaussian student-t laplace", "Law of the noise."),
    click.option("--dof", type=float, help="Degrees of freedom of student-t.  [default: 5]"),
    running,
)


def settings(options: dict[str, Any], *, keep_p: bool = False, needs_delta: bool = True) -> dict[str, Any]:
    """Keyword arguments for the library: the grid, with δ worked out from --n and --p."""
    exact = options.get("digits") is not None
    # A fixed order of axes, whatever the order on the command line.
    order = [parameter.name for parameter in click.get_current_context().command.params]
    grid = as_grid({name: options[name] for name in order if name in options}, exact)
    if "sparsity" in grid or "spectrum" in grid:
        grid["model"] = _model(grid.pop("sparsity", None), grid.pop("spectrum", None))
    if "estimator" in options and not isinstance(options["estimator"], list):
        is_ordinary = grid.get("estimator", "adversarial") != "adversarial"
        if is_ordinary and "eps" in grid:
            raise click.UsageError(f"{grid['estimator']} takes --penalty, not --eps")
        if not is_ordinary and "penalty" in grid:
            raise click.UsageError("--penalty is for an ordinary estimator: leave it out, or name an --estimator")
        if not is_ordinary and "eps" not in grid:
            raise click.UsageError("adversarial training needs --eps")
    if "n" in grid:
        if "delta" in grid or "p" not in grid:
            raise click.UsageError("--n goes with --p, in place of --delta")
        grid["delta"] = _ratio(grid.pop("n"), grid["p"], exact)
    elif "p" in grid and not keep_p:
        raise click.UsageError("--p goes with --n here: the prediction depends only on --delta = n/p")
    if needs_delta and "delta" not in grid:
        raise click.UsageError("give --delta, or --n with --p")
    return grid if keep_p else {name: value for name, value in grid.items() if name != "p"}


def _model(sparsity: float | None, source: str | None) -> "cgmt.Model | None":
    spectrum = None if source is None else cgmt.read_spectrum(source)
    return spectrum if sparsity is None else cgmt.Sparse(sparsity, spectrum)


def _ratio(n: Any, p: Any, exact: bool) -> Any:
    from fractions import Fraction

    import numpy as np

    for name, sizes in (("n", n), ("p", p)):
        values = np.asarray(sizes, dtype=float)
        if not np.all((values >= 1) & np.isfinite(values) & (values == np.round(values))):
            raise ArgumentError(name, f"must hold whole numbers of at least 1, got {sizes}")
    return np.frompyfunc(lambda top, bottom: Fraction(int(top), int(bottom)), 2, 1)(n, p) if exact else n / p


class OutputFile(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A file that can be written, checked before any long work and without touching it."""

    name = "file"

    def __init__(self, *suffixes: str) -> None:
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(value)
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            self.fail(f"{value} must end in {' or '.join(self.suffixes)}", param, ctx)
        try:
            check_writable(path)
        except OSError as error:
            self.fail(f"cannot write {value}: {error.strerror}", param, ctx)
        return path


FIGURE_FILE = OutputFile(".png", ".pdf", ".svg")


def check_distinct(**files: Path | None) -> None:
    """Refuse to write one of a command's files over another."""
    seen: dict[object, str] = {}
    for name, path in files.items():
        if path is not None:
            identity = (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
            if identity in seen:
                raise ArgumentError(f"{seen[identity]} and {name}", f"must be different files, got {path} for both")
            seen[identity] = name
