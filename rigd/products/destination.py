"""Where results are saved: nothing is overwritten by surprise, or left half written."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from rigd.errors import RigdError


@contextmanager
def new_file(path: Path, suffixes: Collection[str], replace: bool = False) -> Iterator[Path]:
    """A place to write, which becomes `path` once the block ends well."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise RigdError(f"cannot write {path}: name a file that ends in {' or '.join(suffixes)}")
    if path.exists() and not replace:
        raise RigdError(f"{path} exists: name another file, or replace it with --force")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".rigd-", dir=path.parent) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


def new_folder(path: Path) -> Path:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise RigdError(f"{path} is in use: name a new or empty folder")
    path.mkdir(parents=True, exist_ok=True)
    return path
