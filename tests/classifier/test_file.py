import io
import json
import os
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.classifier import file
from rigd.classifier.fitting import fit
from rigd.classifier.model import load_model, save_model
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError

VECTORS = np.random.default_rng(0).normal(size=(40, 6))


def fitted(classifier="knn"):
    recipe = Recipe(("fof_f",), learn_metric=False, classifier=classifier)
    return fit(VECTORS, 1 * (VECTORS[:, 0] > 0), recipe, 0.05)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "roof.npz"
    save_model(fitted(), path)
    return path


def altered(saved, path, header=None, **arrays):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | (header or {})))
        with np.load(saved) as stored:
            arrays = {name: stored[name] for name in stored if name != "model.json"} | arrays
        for name, array in arrays.items():
            if array is not None:
                content = io.BytesIO()
                np.save(content, array)
                new.writestr(f"{name}.npy", content.getvalue())
    return path


@pytest.mark.parametrize("classifier", ["knn", "network"])
def test_a_model_comes_back_the_same(tmp_path, classifier):
    model = fitted(classifier)
    save_model(model, tmp_path / "new" / "model")
    loaded = load_model(tmp_path / "new" / "model")
    assert loaded.chances(VECTORS) == pytest.approx(model.chances(VECTORS))
    assert (loaded.descriptors, loaded.pixel_mm) == (("fof_f",), 0.05)
    assert loaded.card["recipe"]["classifier"] == classifier


def test_the_name_follows_the_content(saved, tmp_path):
    save_model(fitted(), path := tmp_path / saved.name)
    assert load_model(path).name == load_model(saved).name
    assert load_model(path).name.startswith("roof.npz@")
    assert load_model(altered(saved, path, {"k": 1})).name != load_model(saved).name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": {"version": 3}}, "format 3.*upgrade rigd"),
        ({"header": {"format": "other"}}, "not a rigd model"),
        ({"header": {"descriptors": ["sparkle"]}}, "unknown descriptor 'sparkle'"),
        ({"header": {"descriptors": ["hos"]}}, "'centre'"),
        ({"header": {"descriptors": []}}, "'descriptors'"),
        ({"header": {"pixel_mm": float("nan")}}, "'pixel_mm'"),
        ({"header": {"k": 41}}, "'k'"),
        ({"header": {"classifier": "network"}}, "'hidden_weights'"),
        ({"centre": np.full(6, np.nan)}, "'centre'"),
        ({"centre": np.array(list("abcdef"))}, "'centre'"),
        ({"centre": np.array([object()] * 6)}, "not a rigd model"),
        ({"points": np.full((40, 6), 1e30)}, "'points'"),
        ({"points": np.zeros((40, 5))}, "'points'"),
        ({"projection": None}, "'projection'"),
        ({"classes": np.ones(40, int)}, "'classes'"),
        ({"header": {"classes": ["graupel", "hail"]}}, "unknown class 'hail'"),
        ({"header": {"classes": ["graupel", "graupel"]}}, "'classes'"),
        ({"classes": np.arange(39) < 9}, "'classes'"),
    ],
)
def test_an_unsound_model_is_refused(saved, tmp_path, change, message):
    with pytest.raises(RigdError, match=message):
        load_model(altered(saved, tmp_path / "bad.npz", **change))


def test_foreign_files_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", np.arange(3))
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps({"k": 25}))
    (tmp_path / "empty.npz").touch()
    os.mkfifo(tmp_path / "pipe.npz")
    for path in (*tmp_path.iterdir(), tmp_path, tmp_path / "absent.npz"):
        with pytest.raises(RigdError, match="rigd train"):
            load_model(path)


def test_a_file_that_would_unpack_past_the_limit_is_refused(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "LIMIT_BYTES", 1 << 20)
    path = altered(saved, tmp_path / "large.npz", points=np.zeros((50_000, 6)))
    assert path.stat().st_size < 1 << 20
    with pytest.raises(RigdError, match="over 1 MB"):
        load_model(path)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_or_harmless(saved, where, cut):
    content = bytearray(saved.read_bytes())
    content[place := int(where * len(content))] ^= 0x55
    (path := saved.with_name("damaged.npz")).write_bytes(content[:place] if cut else content)
    try:
        model = load_model(path)
    except RigdError:
        return
    assert not cut
    assert (model.chances(VECTORS) == load_model(saved).chances(VECTORS)).all()


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    (path := tmp_path / "roof.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(load_model(saved), path)
    assert [(p, p.read_bytes()) for p in tmp_path.iterdir()] == [(path, b"old")]
