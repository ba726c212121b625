from pathlib import Path

import pytest

import cgmt


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read():
    def run(content, target="Total cost", name="table.csv", **options):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cgmt.read_table(name, target, **options)

    return run
