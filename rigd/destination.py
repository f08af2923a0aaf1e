"""Where results are saved: nothing is overwritten by surprise, or left half written."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from rigd.errors import RigdError

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A place to write, which becomes `path` once the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".rigd-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        partial.replace(path)


def new_file(
    path: Path, suffixes: Collection[str], replace: bool = False
) -> AbstractContextManager[Path]:
    """`whole_file`, for a name that a user gave."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise RigdError(f"cannot write {path}: name a file that ends in {' or '.join(suffixes)}")
    if path.exists() and not replace:
        raise RigdError(f"{path} exists: name another file, or replace it with --force")
    return whole_file(path)


def new_folder(path: Path) -> Path:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise RigdError(f"{path} is in use: name a new or empty folder")
    path.mkdir(parents=True, exist_ok=True)
    return path
