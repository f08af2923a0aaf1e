"""`rigd check` and `rigd record`."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import accumulate

import cv2
import numpy as np
import pytest

from rigd.daemon.health.checkup import check_up
from rigd.daemon.health.picture import check_picture
from rigd.daemon.health.status import read_health
from rigd.recordings.recording import Recording
from rigd.settings import Settings
from tests.cameras.devices import State
from tests.rig import until

SKY = np.random.default_rng(0).normal(12, 2, (4, 48, 64)).round().astype(np.uint8)


@pytest.fixture
def config(tmp_path):
    def config(camera, more=""):
        keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in camera.items())
        (tmp_path / "rigd.toml").write_text(f"[camera]\n{keys}[store]\npath = 'rigd.db'\n{more}")
        return tmp_path / "rigd.toml"

    return config


@contextmanager
def running(*arguments, ready):
    command = [sys.executable, "-m", "rigd", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: ready() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()


def problems(tmp_path, **sections):
    settings = {"camera": {"kind": "folder", "path": "."}, "store": {"path": "a.db"}} | sections
    findings = check_up(Settings.model_validate(settings, context=tmp_path))
    return [finding.detail for finding in findings if finding.result == "problem"]


def replayed(folder):
    recording = Recording(folder)
    return [recording.frame(index) for index in range(recording.frame_count)]


def test_a_good_set_up_passes_and_nothing_is_stored(rigd, make_device, config, tmp_path):
    device = make_device("genicam", SKY)
    rows = rigd.json("check", "--config", config(device.settings))
    assert " ".join(row["part"] for row in rows) == "found camera frames view database disk model"
    assert "exposure 100 us" in rows[1]["detail"]
    assert not list(tmp_path.glob("*.db*"))
    assert not device.is_held


@pytest.mark.parametrize(
    ("state", "complaint"), [(State.ABSENT, "no GenICam camera"), (State.CRASH, "process died")]
)
def test_a_failing_camera_fails_the_check(rigd, make_device, config, state, complaint):
    settings = make_device("genicam", state=state).settings
    assert complaint in rigd.refusal("check", "--config", config(settings))


def test_a_running_daemon_is_asked_and_not_disturbed(rigd, make_device, config, tmp_path):
    settings, db = config(make_device("genicam", SKY).settings), tmp_path / "rigd.db"

    def has_analysed():
        return (tmp_path / "rigd.db.sock").exists() and read_health(db).analysed

    with running("run", "--config", settings, ready=has_analysed):
        camera, *others = rigd.json("check", "--config", settings)
    assert "the running daemon has the camera" in camera["detail"]
    assert "view" in [row["part"] for row in others]


@pytest.mark.parametrize(
    ("pictures", "result", "words"),
    [
        (SKY, "ok", "background 12"),
        (SKY // 8, "problem", "too dark"),
        (np.where(SKY > 18, 255, SKY // 8).astype(np.uint8), "problem", "too dark"),  # hot pixels
        (SKY + 130, "warning", "frost"),
        (SKY | 252, "problem", "100% of the view is saturated"),
    ],
)
def test_the_view_is_judged(pictures, result, words):
    *_, (_, found, detail) = check_picture(list(pictures), Settings())
    assert found == result
    assert words in detail


def test_real_frames_are_not_too_dark(real_data):
    files = sorted((real_data / "frames").glob("*.png"))[:5]
    pictures = [cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in files]
    assert [result for _, result, _ in check_picture(pictures, Settings())] == ["ok"]


@pytest.mark.parametrize(
    ("sections", "complaint"),
    [
        ({"store": {"path": "a.db", "keep_free_mb": 10**9}}, "no space"),
        ({"store": {"path": "junk"}}, "not a database"),
        ({"store": {"path": "junk/a.db"}}, "junk is not a folder"),
        ({"model": {"path": "junk"}}, "junk"),
        ({"camera": {"kind": "folder", "path": "nowhere"}}, "nowhere"),
    ],
)
def test_each_problem_is_named(tmp_path, sections, complaint):
    (tmp_path / "junk").write_text("junk" * 100)
    (problem,) = problems(tmp_path, **sections)
    assert complaint in problem


def test_no_permission_is_named(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir(mode=0o555)
    if os.geteuid() == 0:  # who is never refused
        monkeypatch.setattr(os, "access", lambda path, mode: path.stat().st_mode & 0o200)
    (problem,) = problems(tmp_path, store={"path": "locked/a.db"})
    assert "no permission to write" in problem


def test_a_recording_replays_exactly_with_its_drops(rigd, make_device, config, numbers, tmp_path):
    settings = config(make_device("genicam", lose_at=4, lose_count=3).settings | {"fps": 50})
    result = rigd("record", tmp_path / "out", "--frames", 8, "--config", settings)
    assert "8 frames saved, 3 dropped" in result.stderr
    frames = replayed(tmp_path / "out")
    assert numbers(frames) == [0, 1, 2, 3, 7, 8, 9, 10]
    assert [frame.dropped_before for frame in frames] == [0, 0, 0, 0, 3, 0, 0, 0]
    assert frames[4].time_us - frames[3].time_us == pytest.approx(80_000, rel=0.3)
    assert "is not empty" in rigd.refusal("record", tmp_path / "out", "--config", settings)

    index = tmp_path / "out/frames.csv"
    index.write_bytes(index.read_bytes()[:-12] + bytes(50))  # as after a power cut
    assert [f.time_us for f in replayed(tmp_path / "out")] == [f.time_us for f in frames]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_an_interrupted_recording_is_whole(make_device, config, numbers, tmp_path, how, status):
    settings, out = config(make_device("genicam").settings | {"fps": 100}), tmp_path / "out"
    with running(
        "record", out, "--config", settings, ready=lambda: any(out.glob("00000005*"))
    ) as job:
        job.send_signal(how)
        assert job.wait(10) == status
    frames = replayed(out)
    assert numbers(frames) == [
        (n - 1) % 100 for n in accumulate(1 + f.dropped_before for f in frames)
    ]


def test_recording_stops_short_of_a_full_disk(rigd, make_device, config, tmp_path):
    settings = config(make_device("genicam").settings, "keep_free_mb = 1000000000")
    result = rigd("record", tmp_path / "out", "--config", settings, check=False)
    assert result.returncode == 1
    assert "nearly full" in result.stderr
