import os
import subprocess
from pathlib import Path

import pytest
from matplotlib.artist import Artist

import cgmt
from cgmt.output import formats as tables
from cgmt.output.files import replacing
from oracles import COMMAND

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses links, modes and resource limits")


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("name", ["old.csv", "old.svg", "old.pdf", "old.png"])
def test_ctrl_c_while_writing_keeps_the_old_file(tmp_path, monkeypatch, name):
    (path := tmp_path / name).write_text("precious")
    plot, saboteur = cgmt.plots.risk(delta=2), Artist()
    plot.figure.set_layout_engine("none")  # so the figure is first drawn into the file
    saboteur.draw = interrupt
    plot.figure.add_artist(saboteur)
    monkeypatch.setattr(tables, "cell_texts", interrupt)
    with pytest.raises(KeyboardInterrupt):
        (plot.save_data if name == "old.csv" else plot.save)(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("precious", [path])


@posix_only
def test_a_full_disk_keeps_the_old_file(tmp_path):
    import resource

    (path := tmp_path / "old.svg").write_text("precious")
    done = subprocess.run(
        [*COMMAND, "plot", "risk", "-o", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("precious", [path])


@posix_only
def test_links_modes_and_devices_stay_what_they_are(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link").symlink_to(real)
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for path in (link, pipe):
        with replacing(path) as stream:
            stream.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)
    assert (Path(pipe).is_fifo(), os.read(reader, 10)) == (True, b"new")
    os.close(reader)
