"""The model file: NumPy arrays and one JSON header in a zip. docs/classifier.md describes it."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rigd.classes import GRAUPEL, LABELS, SNOWFLAKE
from rigd.classifier.neighbours import Neighbours
from rigd.classifier.network import Network, against_first
from rigd.errors import RigdError
from rigd.features.table import DESCRIPTORS, length

Fields = dict[str, Any]  # of a `Model`, by name

FORMAT, VERSION = "rigd model", 2
HEADER = "model.json"
LIMIT_BYTES = 256 << 20
LARGEST_VALUE = 1e15  # its square still fits a 32-bit float


class Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: str = FORMAT
    version: int = VERSION
    classes: Annotated[tuple[str, ...], Field(min_length=2)] = (SNOWFLAKE, GRAUPEL)  # of format 1
    descriptors: Annotated[tuple[str, ...], Field(min_length=1, max_length=len(DESCRIPTORS))]
    pixel_mm: Annotated[float, Field(gt=0)]
    classifier: Literal["knn", "network"]
    k: int = 0
    calibration: Annotated[float, Field(gt=0)]
    card: dict[str, Any]
    size_exponents: dict[str, Annotated[float, Field(ge=-100, le=100)]] = {}
    base: "Header | None" = None  # its arrays are in the folder base/
    base_weight: Annotated[float, Field(ge=0, le=100)] = 0


class _UnfitError(Exception):
    """What is wrong with a file, and the cure, to follow its name."""


def read_fields(path: Path) -> Fields:
    """All that a model file holds, checked, and the name that it goes by."""
    if not path.is_file():
        raise RigdError(f"no model file at {path}: check the path, or make one with `rigd train`")
    try:
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size, LIMIT_BYTES) + 1)
        name = f"{path.name}@{hashlib.sha256(content).hexdigest()[:8]}"
        return _checked(*_unpack(content)) | {"name": name}
    except OSError as error:
        raise RigdError(f"cannot read the model {path}: {error.strerror}") from None
    except _UnfitError as error:
        raise RigdError(f"{path} {error}") from None


def pack(fields: Fields) -> bytes:
    header, arrays = _parts(fields)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:  # no dates, so equal models are equal files
        archive.writestr(zipfile.ZipInfo(HEADER), header.model_dump_json(indent=2))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    if content.tell() > LIMIT_BYTES:
        raise RigdError(
            f"the model would be over {LIMIT_BYTES >> 20} MB: use --pca, or fewer examples"
        )
    return content.getvalue()


def _parts(fields: Fields) -> tuple[Header, dict[str, NDArray[Any]]]:
    classifier = fields["classifier"]
    arrays = {key: fields[key] for key in ("centre", "projection")}
    if isinstance(classifier, Neighbours):
        arrays |= {"points": classifier.points, "classes": classifier.classes.astype(np.int8)}
        kind = {"classifier": "knn", "k": classifier.k}
    else:
        arrays |= vars(classifier)
        kind = {"classifier": "network"}
    base, inherited = _parts(fields["base"]) if fields["base"] else (None, {})
    arrays |= {f"base/{name}": array for name, array in inherited.items()}
    return Header.model_validate(fields | kind | {"base": base}), arrays


def _unpack(content: bytes) -> tuple[Header, dict[str, NDArray[Any]]]:
    too_large = _UnfitError(
        f"holds over {LIMIT_BYTES >> 20} MB, too much for a model: check the path"
    )
    if len(content) > LIMIT_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > LIMIT_BYTES:
                raise too_large
            header = _header(json.loads(archive.read(HEADER)))
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(
                    io.BytesIO(archive.read(name)), allow_pickle=False
                )
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        return header, _from_format_1(arrays) if header.version == 1 else arrays
    except _UnfitError:
        raise
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in many ways
        raise _UnfitError(
            "is not a rigd model, or is cut short: copy it again, or make one with `rigd train`"
        ) from error


def _from_format_1(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Format 1 knew two classes, and gave the log odds of the second."""
    if "is_graupel" in arrays:
        return arrays | {"classes": arrays["is_graupel"]}
    weights, bias = arrays["output_weights"][:, None], arrays["output_bias"]
    return arrays | {"output_weights": against_first(weights), "output_bias": against_first(bias)}


def _header(fields: dict[str, Any]) -> Header:
    if fields["format"] != FORMAT:
        raise ValueError(fields["format"])
    if fields["version"] > VERSION:
        raise _UnfitError(
            f"has format {fields['version']}, and this rigd reads up to {VERSION}: upgrade rigd"
        )
    try:
        return Header.model_validate(fields)
    except ValidationError as error:
        raise _damaged(str(error.errors()[0]["loc"][0])) from None


def _checked(header: Header, arrays: Mapping[str, NDArray[Any]]) -> Fields:
    for name in sorted(set(header.descriptors) - set(DESCRIPTORS)):
        raise _UnfitError(f"uses the unknown descriptor {name!r}: upgrade rigd, or train again")
    for name in sorted({*header.classes, *header.size_exponents} - set(LABELS)):
        raise _UnfitError(f"has the unknown class {name!r}: upgrade rigd, or train again")
    sizes = {"values": sum(map(length, header.descriptors)), "classes": len(set(header.classes))}
    if sizes["classes"] < len(header.classes):
        raise _damaged("classes")

    def checked(key: str, *axes: str, dtype: type = np.float64) -> NDArray[Any]:
        """The array, if its values are sound and its axes agree with all seen so far."""
        array = arrays.get(key, np.empty(0))
        if array.size == 0 or array.ndim != len(axes) or array.dtype.kind not in "bif":
            raise _damaged(key)
        shape = tuple(map(sizes.setdefault, axes, array.shape))
        if array.shape != shape or not float(np.abs(array).max()) < LARGEST_VALUE:
            raise _damaged(key)
        return array.astype(dtype)

    centre, projection = checked("centre", "values"), checked("projection", "values", "axes")
    classifier: Neighbours | Network
    if header.classifier == "knn":
        points = checked("points", "examples", "axes", dtype=np.float32)
        classes = checked("classes", "examples", dtype=np.int64)
        if np.unique(classes).tolist() != list(range(len(header.classes))):
            raise _damaged("classes")
        if not 0 < header.k <= len(points):
            raise _damaged("k")
        classifier = Neighbours(points, classes, header.k)
    else:
        classifier = Network(
            checked("hidden_weights", "axes", "nodes"),
            checked("hidden_bias", "nodes"),
            checked("output_weights", "nodes", "classes"),
            checked("output_bias", "classes"),
        )
    fields = header.model_dump(exclude={"format", "version", "classifier", "k"})
    inherited = {key.removeprefix("base/"): arrays[key] for key in arrays if "/" in key}
    fields["base"] = header.base and _checked(header.base, inherited)
    return fields | {"centre": centre, "projection": projection, "classifier": classifier}


def _damaged(part: str) -> _UnfitError:
    return _UnfitError(f"has a missing or impossible {part!r}: make it again with `rigd train`")
