"""The examples of the README and the docs run as they are written."""

import re
import shlex
from pathlib import Path

import pytest

import cgmt
from cgmt_cli.main import main

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli):
    text, namespace = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, namespace)
        else:
            assert [main(shlex.split(line, comments=True)[1:]) for line in code.splitlines()] == [0] * code.count("\n")
    for line in re.findall(r"`cgmt (plot [^`]+)`<br>", text):
        assert cli(line).status == 0


def test_the_readme_shows_real_output_and_the_command_that_ci_runs(cli):
    assert cli("predict --delta 2 --eps 0.5").out in README
    assert re.search(r".*pytest.*", README)[0] in (ROOT / ".ci" / "run").read_text()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for name in cgmt.__all__:
        assert getattr(cgmt, name).__doc__
        assert re.search(rf"\b{name}\b", reference), name
