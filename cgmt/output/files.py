"""Write a file so that an interruption or a full disk leaves the old one whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of the file at `path`, once the block has ended without an error."""
    if _is_device(Path(path)):
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = _new_draft(target)
    try:
        with open(draft, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now the `OSError` with which `replacing` would start. The file is not touched."""
    if not _is_device(Path(path)):
        _new_draft(Path(os.path.realpath(path))).unlink()


def _is_device(path: Path) -> bool:
    """A pipe, a terminal or a descriptor that the shell has opened must not be renamed over."""
    is_descriptor = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
    return is_descriptor or (path.exists() and not path.is_file() and not path.is_dir())


def _new_draft(target: Path) -> Path:
    """An empty file beside the target, since a rename is atomic only within one file system."""
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
    if target.exists() and not os.access(target, os.W_OK):  # a rename would get round its protection
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    draft = target.with_name(f".cgmt-{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    if target.exists():
        draft.chmod(stat.S_IMODE(target.stat().st_mode))
    return draft
