"""Putting a model in service, and keeping every one that it replaces."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rigd.classifier.model import SHIPPED_MODEL, Model, load_model, save_model
from rigd.destination import whole_file
from rigd.errors import RigdError

SHIPPED = "shipped"


class Earlier(NamedTuple):
    id: str  # the hash in its name, or SHIPPED
    name: str  # as the database and the daemon know it
    replaced_us: int | None  # when it last left service
    labels: int  # how many people's labels it learned from
    balanced_accuracy: float | None  # cross-validated on those
    in_service: bool


def model_at(path: Path) -> Model | None:
    """The model that writing to `path` would replace. Any other file there is refused."""
    if path.is_dir():
        raise RigdError(f"{path} is a folder: name a file, such as model.npz")
    if not (path.exists() and path.stat().st_size):
        return None
    try:
        return load_model(path)
    except RigdError:
        raise RigdError(
            f"{path} exists and is not a model that this rigd can read: move it away"
        ) from None


def install(model: Model, path: Path) -> Path | None:
    """Save the model, and say where the one that it replaces is kept."""
    kept = _keep(path)
    save_model(model, path)
    return kept


def earlier_models(path: Path) -> list[Earlier]:
    """The model at `path`, those before it from the newest, and the shipped one."""
    shipped_id = _id(shipped := load_model())
    serving_id = None if path.exists() else shipped_id
    found: dict[str, Earlier] = {}
    kept = sorted(_folder(path).glob("*.npz"), key=lambda file: -file.stat().st_mtime_ns)
    for file in (path, *kept):
        with suppress(RigdError):  # absent or damaged, and so not to be offered
            model = load_model(file)
            if file == path:
                serving_id = _id(model)
            replaced_us = None if file == path else file.stat().st_mtime_ns // 1000
            score = model.card.get("cross_validated", {})
            about = score.get("n", 0), score.get("balanced_accuracy")
            name = f"{path.name}@{_id(model)}"
            found.setdefault(
                _id(model), Earlier(_id(model), name, replaced_us, *about, file == path)
            )
    found.pop(shipped_id, None)
    return [
        *found.values(),
        Earlier(SHIPPED, shipped.name, None, 0, None, serving_id == shipped_id),
    ]


def put_back(path: Path, model_id: str) -> None:
    """Put one of `earlier_models` in service, byte for byte."""
    if not (chosen := [model for model in earlier_models(path) if model.id == model_id]):
        raise RigdError(f"there is no earlier model {model_id!r}: choose one from the list")
    if not chosen[0].in_service:
        _keep(path)
        _copy(SHIPPED_MODEL if model_id == SHIPPED else _folder(path) / f"{model_id}.npz", path)


def _keep(path: Path) -> Path | None:
    if (model := model_at(path)) is None:
        return None
    _copy(path, kept := _folder(path) / f"{_id(model)}.npz")
    _copy(path, path.with_stem(f"{path.stem}.previous"))
    return kept


def _copy(source: Path, target: Path) -> None:
    with whole_file(target) as partial:
        partial.write_bytes(source.read_bytes())


def _folder(path: Path) -> Path:
    return path.with_name(f"{path.stem}.earlier")


def _id(model: Model) -> str:
    return model.name.rpartition("@")[2]
