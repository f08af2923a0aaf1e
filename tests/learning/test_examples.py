import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.learning import examples as examples_module
from rigd.learning.blocks import blocks_of
from rigd.learning.examples import read_examples
from rigd.learning.training import train
from rigd.learning.validation import folds_of
from rigd.times import SECOND_US


def test_folders_as_people_make_them_read_the_same(own_crops, examples, caplog):
    (own_crops / "graupel").rename(own_crops / "Graupel")
    flakes = (own_crops / "snowflake").rename(own_crops / "2 snow_flakes")
    (flakes / "雪").mkdir()
    first = min(flakes.glob("*.png"))
    cv2.imwrite(flakes / "雪" / f"{first.stem}.BMP", cv2.imread(first))
    first.unlink()
    for stray in ("._a.png", "Thumbs.db", "notes.txt"):
        (flakes / stray).write_text("stray")
    (flakes / "up").symlink_to(flakes)
    shutil.copytree(own_crops / "Graupel", own_crops / "hail")
    found = read_examples(own_crops, 0.1).items
    assert {(e.digest, e.label) for e in found} == {(e.digest, e.label) for e in examples.items}
    assert len(found) == 45
    assert ["hail" in message for message in caplog.messages] == [True]


def test_unreadable_and_empty_images_are_named_and_left_out(own_crops, caplog):
    (own_crops / "graupel" / "cut.png").write_bytes(b"\x89PNG")
    cv2.imwrite(own_crops / "graupel" / "sky.png", np.zeros((30, 30), np.uint8))
    found = read_examples(own_crops, 0.1)
    assert (found.counts, found.left_out) == ({"snowflake": 30, "graupel": 15, "raindrop": 0}, 2)
    assert "cut.png" in caplog.text
    assert "sky.png" in caplog.text


def test_a_tight_crop_is_labelled_as_one_with_a_margin(own_crops, examples):
    for path in own_crops.rglob("*.png"):
        image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        x, y, width, height = cv2.boundingRect(np.uint8(image > 60))
        cv2.imwrite(path, image[y : y + height, x : x + width])
    chances = read_examples(own_crops, 0.1).chances_by(train(examples, Recipe()).model)
    assert (chances.argmax(axis=1) == examples.truth).all()


def test_sources_that_cannot_teach_are_refused(own_crops, monkeypatch):
    def refused(source, message):
        with pytest.raises(RigdError, match=message):
            folds_of(read_examples(source, 0.1))

    refused(own_crops / "absent", "there is no")
    refused(own_crops / "graupel", "no class folders")
    first, *others = (own_crops / "graupel").iterdir()
    refused(first, "not a database")
    for path in others:
        shutil.copy(first, path)
    refused(own_crops, "all copies")
    shutil.rmtree(own_crops / "graupel")
    refused(own_crops, "30 snowflake examples: label at least 5")
    monkeypatch.setattr(examples_module, "MOST_EXAMPLES", 29)
    refused(own_crops, "over the limit of 29")


@given(st.lists(st.integers(1, 6), min_size=40, max_size=90))
def test_a_burst_of_sightings_is_never_split(sightings):
    particle = np.repeat(np.arange(len(sightings)), sightings)
    times_us = (particle * 60 * SECOND_US + np.arange(len(particle)) * 1000).tolist()
    names = list(map(str, times_us))
    blocks = blocks_of(names, ["graupel"] * len(names), times_us, names)
    assert len(set(zip(particle, blocks, strict=True))) == len(sightings)
    assert (np.diff(blocks) >= 0).all()
    assert blocks.max() >= 4


@pytest.mark.parametrize("time_us", [None, 5])
def test_without_useful_times_names_and_copies_make_the_blocks(time_us):
    names = [f"flake{number:03}_{side}.png" for number in range(60) for side in "abc"]
    digests = [*names[:-3], *names[:3]]
    blocks = blocks_of(names, ["graupel"] * 180, [time_us] * 180, digests).reshape(60, 3)
    assert (blocks == blocks[:, :1]).all()
    assert blocks[0, 0] == blocks[-1, 0]
    assert blocks.max() >= 10


def test_folds_hold_whole_blocks_and_both_classes(examples):
    folds = folds_of(examples)
    assert len(set(zip(examples.blocks, folds, strict=True))) == len(set(examples.blocks))
    assert set(folds[examples.truth == 1]) == set(folds[examples.truth == 0]) == set(range(5))


def test_a_database_gives_each_tracks_newest_review(db, sql):
    with pytest.raises(RigdError, match="Review page"):
        read_examples(db, 0.1)
    tracks = sql("SELECT min(id), max(id) FROM particles GROUP BY track HAVING count(*) > 1")
    (a1, a2), (b1, b2), (c1, _), (d1, _) = tracks[:4]
    for review in [
        (a2, "snowflake", "random", 1),
        (a1, "graupel", "uncertain", 2),
        (b1, "graupel", "random", 3),
        (b2, "unusable", "random", 4),
        (c1, "snowflake", "random", 5),
        (d1, "snowflake", "random", 6),
    ]:
        sql("INSERT INTO reviews VALUES (?, ?, ?, ?)", *review)
    sql("DELETE FROM crops WHERE particle_id = ?", d1)
    found = {(e.name, e.label, e.is_random, e.pixel_mm) for e in read_examples(db, 9).items}
    assert found == {
        (f"particle {a1}", "graupel", False, 0.1),
        (f"particle {c1}", "snowflake", True, 0.1),
    }
