import csv
import json
import shutil
import subprocess
import sys
import time

import cv2
import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

from rigd.classifier.model import SHIPPED_MODEL, load_model
from rigd.cli.main import app
from rigd.errors import RigdError
from rigd.learning import examples
from rigd.store.database import Database


def run(*arguments):
    """In this process, which spares each command the import of scikit-learn."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_train_evaluate_and_keep_the_better_model(rigd, crops, own_crops, tmp_path):
    model = tmp_path / "roof.npz"
    trained = json.loads(run("train", crops, "--out", model, "--format", "json").stdout)
    assert trained["accuracy"] == trained["balanced_accuracy"] == 1
    assert trained["current_model"] == load_model().name

    min((own_crops / "graupel").iterdir()).rename(own_crops / "snowflake" / "wrong.png")
    result = run("evaluate", own_crops, "--model", model, "--mistakes", tmp_path / "sheet.png")
    assert "accuracy 0.9778" in " ".join(result.stdout.split())
    assert "trained on 45 of these" in result.stderr
    assert "wrong.png, labelled snowflake" in result.stderr
    assert cv2.imread(tmp_path / "sheet.png").max() == 255

    good = model.read_bytes()
    for path in sorted(own_crops.rglob("*.png"))[::2]:  # new pictures, so that both are judged
        cv2.imwrite(path, cv2.imread(path)[::-1] // 3)
    worse = ("train", own_crops, "--out", model, "--features", "fof_f", "--k", 30, "--raw")
    (config := tmp_path / "rigd.toml").write_text('[model]\npath = "roof.npz"')
    assert "--force" in rigd.refusal(*worse, "--config", config)
    assert model.read_bytes() == good
    for allowed in ([], ["--config", config, "--force"]):
        model.write_bytes(good)
        run(*worse, *allowed)
        assert (tmp_path / "roof.previous.npz").read_bytes() == good
        assert load_model(model).descriptors == ("fof_f",)


def test_classify_gives_a_row_an_image_and_names_what_it_cannot_read(rigd, crops, tmp_path):
    square = np.pad(np.full((20, 20), 200, np.uint8), 30)
    cv2.imwrite(tmp_path / "=square.png", square)
    cv2.imwrite(tmp_path / "sky.png", 0 * square)
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    result = rigd("classify", ".", crops, "--format", "csv", cwd=tmp_path, check=False)
    square, sky, *others = csv.DictReader(result.stdout.splitlines())
    assert (square["file"], square["pixel_count"], square["area_mm2"]) == (
        "'=square.png",
        "400",
        "4.0",
    )
    assert (sky["label"], sky["confidence"]) == ("unclassified", "")
    assert np.mean([row["label"] in row["file"] for row in others]) > 0.9
    assert (result.returncode, len(others)) == (1, 45)
    assert ["cut.png" in line for line in result.stderr.splitlines()] == [True]


def test_compare_prints_the_papers_tables(crops):
    printed = run("compare", crops).stdout
    assert "Always answering snowflake scores 0.6667" in printed
    assert printed.count("\nrlm_m ") == 4  # alone, and at three levels of PCA
    assert printed.count("+") == 10


def test_reviews_train_a_model_that_relabels_the_database(rigd, db, sql, tmp_path):
    sql(
        "INSERT INTO reviews SELECT max(id), iif(label = 'graupel', 'snowflake', 'graupel'),"
        " 'random', 1 FROM particles GROUP BY track"
    )
    (config := tmp_path / "rigd.toml").write_text('[model]\npath = "roof.npz"')
    trained = rigd.json("train", db, "--out", tmp_path / "roof.npz", "--config", config, "--force")
    assert [(trained["n"] + trained["left_out"],)] == sql("SELECT count(*) FROM reviews")
    done = rigd.json("reclassify", "--config", config, "--db", db)
    assert done["changed"] > 0
    assert sql("SELECT model FROM model_changes")[-1] == (load_model(tmp_path / "roof.npz").name,)


def test_evaluate_leaves_out_the_hard_cases_once_random_labels_suffice(db, sql, monkeypatch):
    sql(
        "INSERT INTO reviews SELECT max(id), iif(track % 2, 'graupel', 'snowflake'),"
        " iif(track % 4 < 2, 'random', 'uncertain'), 1"
        " FROM particles WHERE NOT flags GROUP BY track"
    )
    ((drawn, everything),) = sql("SELECT sum(queue = 'random'), count(*) FROM reviews")
    assert json.loads(run("evaluate", db, "--format", "json").stdout)["n"] == drawn
    monkeypatch.setattr(examples, "FEWEST_FAIR_PER_CLASS", drawn)
    result = run("evaluate", db, "--format", "json")
    assert json.loads(result.stdout)["n"] == everything
    assert f"{everything - drawn} of these were picked as hard cases" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--features", "lbp,sparkle"), "unknown descriptor 'sparkle'"),
        (("--pca", "99"), "such as 0.99"),
        (("--k", "0"), "whole number"),
        (("--pixel-mm", "nan"), "millimetres"),
    ],
)
def test_bad_options_get_one_line(crops, tmp_path, options, message):
    with pytest.raises(RigdError, match=message):
        run("train", crops, "--out", tmp_path / "m.npz", *options)


def test_a_killed_reclassify_leaves_no_worker_and_no_traceback(db, sql, tmp_path):
    sql("UPDATE particles SET id = 20000 WHERE id = 1")  # batches enough to start workers for
    renamed = shutil.copy(SHIPPED_MODEL, tmp_path / "renamed.npz")
    command = [sys.executable, "-m", "rigd", "reclassify", "--db", db, "--model", renamed]
    locked = Database(db).write()  # so that the job cannot finish first
    with locked, subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        job = psutil.Process(process.pid)
        while not any(worker.cpu_times().user > 0 for worker in job.children()):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
        assert process.communicate(timeout=30)[1] == ""  # the pipe closes with the last worker


def test_with_no_settings_a_trained_model_serves_its_database_until_it_is_put_back(db, sql):
    def answer(*arguments):
        return json.loads(run(*arguments, "--format", "json").stdout)

    sql(
        "INSERT INTO reviews SELECT max(id), iif(label = 'graupel', 'snowflake', 'graupel'),"
        " 'random', 1 FROM particles GROUP BY track"
    )
    assert answer("train", db)["saved"]
    trained = load_model(db.with_name("rigd.model.npz")).name
    assert answer("evaluate", db)["model"] == trained
    with pytest.raises(RigdError, match="stays, as a fair test needs"):
        run("train", db)
    listed = answer("models", "--db", db, "--put-back", "shipped")
    assert [(row["id"], row["in_service"]) for row in listed] == [
        (trained[-8:], False),
        ("shipped", True),
    ]
    assert answer("evaluate", db)["accuracy"] < 0.2
