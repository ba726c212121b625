"""Whatever is typed gives a right answer, or one line that refuses it."""

import contextlib
import io
import json
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cgmt
from cgmt_cli.grids import as_array, parse_numbers
from cgmt_cli.main import main

USUAL = st.sampled_from(["0", "0.1", "0.5", "1", "2", "7", "1e-8", "1e6"])
ODD = st.sampled_from(
    [
        "-1",
        "-0",
        "nan",
        "inf",
        "-inf",
        "1e999",
        "1e-999",
        "1e25",
        "1e-25",
        "",
        "x",
        "1e",
        "½",
        "1_0",
        " 2",
        "sNaN",
        "1e99999999999999999999",
    ]
)
NUMBER = st.one_of(USUAL, USUAL, USUAL, ODD)
COUNT = st.sampled_from(["2", "3", "3", "1", "0", "2.5", "1e12", "inf", "x"])
NUMBERS = st.one_of(
    USUAL,
    NUMBER,
    st.lists(NUMBER, min_size=2, max_size=3).map(",".join),
    st.tuples(NUMBER, NUMBER, COUNT, st.sampled_from(["", ":log", ":lin"])).map(lambda p: ":".join(p[:3]) + p[3]),
)
SCALES = {"--sigma": NUMBERS, "--signal": NUMBER, "--eps-test": NUMBER}
MODEL = {
    "--attack": st.just("linf"),
    "--test-attack": st.sampled_from(["l2", "linf"]),
    "--sparsity": NUMBER,
    "--spectrum": st.sampled_from(["power:1", "ar1:0.5", "power:99", "power:nan", "ar1:1", "nothing"]),
}
SMALL = st.sampled_from(["0.5", "1", "2", "0.01", "0", "inf", "1e15", "0.5,2"])
COMMANDS = {
    "predict": ({"--delta": NUMBERS, "--eps": NUMBERS}, {**SCALES, "--digits": st.sampled_from(["5", "0", "9999"])}),
    "predict --saddle": ({"--delta": NUMBERS, "--eps": NUMBERS}, SCALES),
    "predict --estimator adversarial": ({"--delta": NUMBERS, "--eps": NUMBERS}, {**SCALES, **MODEL}),
    "predict --estimator lasso": ({"--delta": NUMBERS, "--penalty": NUMBERS}, {**SCALES, **MODEL}),
    "pareto": ({}, {**SCALES, "--delta": NUMBERS, "--lam": NUMBERS}),
    "plan": ({"--delta": NUMBER}, {**SCALES, "--lam": NUMBER, "--p": NUMBER, "--target-ar": NUMBER}),
    "compare --p 12 --trials 2 --jobs 1": (
        {"--delta": SMALL, "--eps": NUMBERS},
        {**SCALES, "--attack": st.just("linf")},
    ),
}


ORDINARY_NUMBER = st.sampled_from(["0.1", "0.5", "2", "7"])
ORDINARY_NUMBERS = st.one_of(ORDINARY_NUMBER, st.sampled_from(["0.5,2", "0.25:4:3", "0.1:10:2:log"]))
# For each option, values that no command has a reason to refuse.
ORDINARY = {
    **dict.fromkeys(["--delta", "--eps", "--penalty", "--sigma", "--lam"], ORDINARY_NUMBERS),
    **dict.fromkeys(["--signal", "--eps-test", "--target-ar"], ORDINARY_NUMBER),
    "--attack": MODEL["--attack"],
    "--test-attack": MODEL["--test-attack"],
    "--sparsity": st.sampled_from(["0.1", "1"]),
    "--spectrum": st.just("power:1"),
    "--digits": st.just("5"),
    "--p": st.just("500"),
}


def run(command, options):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main([*command.split(), "--format=json", *(f"{name}={value}" for name, value in options.items())])
    return status, out.getvalue(), err.getvalue()


def assert_right(command, output):
    rows = json.loads(output, parse_constant=pytest.fail)
    assert rows
    for row in rows:
        sr, ar, sigma = float(row["sr"]), float(row["ar"]), row["sigma"]
        assert sigma**2 * (1 - 1e-4) <= sr <= ar * (1 + 1e-4)
        if command == "predict":
            expected = cgmt.predict(float(row["delta"]), row["eps"], sigma=sigma, signal=row["signal"], digits=8).sr
            assert sr == pytest.approx(float(expected), rel=1e-4)


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=12)
@given(data=st.data())
def test_ordinary_options_are_answered(command, data):
    required, optional = ({name: ORDINARY[name] for name in names} for names in COMMANDS[command])
    status, out, err = run(command, data.draw(st.fixed_dictionaries(required, optional=optional)))
    assert status == 0, err
    assert_right(command, out)


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=50)
@given(data=st.data())
def test_options(command, data):
    required, optional = COMMANDS[command]
    options = data.draw(st.fixed_dictionaries(required, optional=optional))
    status, out, err = run(command, options)
    if not status:
        assert_right(command, out)
        return
    assert err.count("\n") == 1
    assert (status, "--" in err) == (2, True) or (status, "converge" in err) == (1, True)
    # A refusal blames an option that was given, and not one whose value is plainly fine.
    suspects = {name for name, value in options.items() if value not in ("0.5", "2", "l2", "linf", "power:1")}
    suspects |= {"--sparsity"} & set(options)
    assert suspects & set(re.findall(r"--[a-z-]+", err)) if status == 2 else suspects, err


@given(st.floats(1e-30, 1e30), st.floats(1e-30, 1e30), st.integers(2, 50), st.booleans())
def test_ranges_match_numpy(start, stop, count, is_log):
    values = as_array(parse_numbers(f"{start}:{stop}:{count}" + ":log" * is_log))
    assert (values[0], values[-1]) == (start, stop)
    assert values == pytest.approx((np.geomspace if is_log else np.linspace)(start, stop, count), rel=1e-13, abs=0)


@given(st.text("0123456789.,:-+e logainf", max_size=14))
def test_any_text_parses_or_is_refused(text):
    with contextlib.suppress(ValueError):
        assert not any(map(math.isnan, np.atleast_1d(as_array(parse_numbers(text)))[:10]))


@given(st.lists(st.floats(1e-300, 1e300) | st.integers(0, 99), min_size=1, max_size=4), st.sampled_from([",", ", "]))
def test_any_list_of_numbers_parses(numbers, separator):
    assert np.atleast_1d(as_array(parse_numbers(separator.join(map(repr, numbers))))).tolist() == numbers
