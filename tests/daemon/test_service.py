import os
import socket
import time

import cv2
import numpy as np
import pytest

from rigd.classifier.model import SHIPPED_MODEL
from rigd.daemon.health.status import read_preview
from tests.drawing import disc, expose, falling
from tests.rig import Rig, is_gone, one, sql, until


def test_live_capture_stores_what_a_replay_does(rigd, sim_frames, tmp_path):
    rigd("replay", sim_frames, "--db", replayed := tmp_path / "replayed.db")
    with Rig(tmp_path, {"kind": "replay", "path": sim_frames}) as rig:
        assert rig.process.wait(60) == 0
    query = "SELECT frame, p.x, p.y, label, png FROM particles p JOIN crops ON id = particle_id"
    assert sql(rig.db, query) == sql(replayed, query)


def test_sigterm_drains_commits_and_frees_the_camera(device, tmp_path):
    with Rig(tmp_path, device.settings) as rig:
        rig.stores_more(30)
        taken, children = device.switches.taken, rig.children
        rig.stop()
    assert taken - 1 <= rig.total("frames + unusable + dropped") <= device.switches.taken
    assert all(map(is_gone, children))
    assert not device.is_held
    assert sql(rig.db, "SELECT DISTINCT finished, tallied FROM runs, minutes") == [(1, 1)]
    rig.assert_whole()


def test_status_follows_one_daemon_through_a_new_model_and_a_bad_one(rigd, looped, tmp_path):
    model = tmp_path / "ours.npz"
    with Rig(tmp_path, looped, model={"path": model}) as rig:
        rig.stores_more(20)
        (link := tmp_path / "link.db").symlink_to(rig.db)
        assert "already recording" in rigd.refusal("run", "--config", rig.config, "--db", link)
        status = rigd.json("status", "--config", rig.config)
        assert (status["health"], status["state"]) == ("ok", "capturing")
        assert status["analysed"] >= 20
        assert read_preview(rig.db).width == 640

        model.write_bytes(SHIPPED_MODEL.read_bytes())
        until(lambda: rig.health.model.startswith("ours"))
        model.write_bytes(SHIPPED_MODEL.read_bytes()[:2000])
        until(lambda: any("refused" in warning for warning in rig.health.warnings))
        rig.stores_more()
        assert rig.health.model.startswith("ours")
        rig.stop()
    (first, _), (second, since) = sql(rig.db, "SELECT model, first_particle_id FROM model_changes")
    assert (first[:7], second[:4]) == ("default", "ours")
    assert 1 < since < one(rig.db, "SELECT max(id) FROM particles")
    stopped = rigd("status", "--db", rig.db, check=False)
    assert stopped.returncode == 2
    assert "not running" in stopped.stdout
    assert read_preview(rig.db) is None


def test_systemd_hears_of_readiness_progress_and_the_stop(tmp_path):
    heard = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"\0rigd-test-{os.getpid()}")
        manager.settimeout(30)
        environment = os.environ | {"NOTIFY_SOCKET": f"@{address[1:]}", "JOURNAL_STREAM": "1:1"}
        with Rig(tmp_path, {"producer": "none.cti"}, environment=environment) as rig:
            while heard.count("WATCHDOG=1") < 3 or not any("none.cti" in line for line in heard):
                heard += manager.recv(4096).decode().splitlines()
            rig.process.terminate()
            while "STOPPING=1" not in heard:
                heard += manager.recv(4096).decode().splitlines()
            assert rig.process.wait(5) == 0
    assert heard[0] == "READY=1"
    assert rig.log.startswith("<6>the shipped model serves")
    assert rig.log.splitlines()[1].startswith("<3>no frames")
    assert rig.log.count("no frames") == 1


def test_status_notices_failed_lamps(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in range(300):
        tag = 120 * disc(250, 200, 20) if number < 20 else 0
        cv2.imwrite(str(folder / f"{number}.png"), expose(tag, number))
    with Rig(tmp_path, {"kind": "replay", "path": folder}) as rig:
        until(lambda: "lamps" in str(rig.health.warnings + rig.health.faults))
        rig.stop()
    assert rig.total() == 20
    assert rig.total("unusable") > 0


@pytest.mark.parametrize("victim", ["daemon", "capture"])
def test_a_watched_folder_gives_each_file_once_across_a_kill(tmp_path, victim):
    (folder := tmp_path / "in").mkdir()
    frames = falling(70)

    def write(numbers):
        for number in numbers:
            cv2.imwrite(str(folder / f"{number}.png"), frames[number])
            time.sleep(0.02)

    with Rig(tmp_path, {"kind": "folder", "path": folder}) as rig:
        write(range(20))
        rig.stores_more(1)
        write(range(20, 40))
        (rig.process if victim == "daemon" else rig.children[0]).kill()
        write(range(40, 70))
        if victim == "daemon":
            rig.process.wait()
            rig.start()
        until(lambda: rig.total() >= 70)
        rig.stop()
    places = sql(rig.db, "SELECT x + width / 2, y + height / 2 FROM particles ORDER BY id")
    drawn = [(30 + 67 * i % 260, 30 + 41 * i % 180) for i in range(70)]
    assert np.allclose(places, drawn, atol=2)
