"""A real `rigd run`, and plain SQLite to see what it has stored."""

import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil

from rigd.daemon.health.status import read_health


def sql(path, query, *parameters):
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
        return connection.execute(query, parameters).fetchall()


def one(path, query, *parameters):
    return sql(path, query, *parameters)[0][0]


def until(condition, within_s=60):
    """Wait for something to become true. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Rig:
    """A daemon with its settings, database and log in `folder`."""

    def __init__(self, folder, camera, db=None, environment=None, **sections):
        self.db, self.config = db or folder / "rigd.db", folder / "rigd.toml"
        self._log, self._environment, self.process = folder / "log", environment, None
        sections = {"camera": camera, **sections}
        sections["store"] = {"path": self.db, **sections.get("store", {})}
        self.config.write_text(
            "".join(
                f"[{name}]\n"
                + "".join(
                    f"{key} = {json.dumps(value, default=str)}\n" for key, value in keys.items()
                )
                for name, keys in sections.items()
            )
        )

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def start(self):
        command = [sys.executable, "-m", "rigd", "run", "--config", self.config]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(command, stderr=log, env=self._environment)
        until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log
        return any(self.db.parent.glob("*.sock")) and self.health.model

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(5) == 0, self.log

    @property
    def log(self):
        return self._log.read_text()

    @property
    def health(self):
        return read_health(self.db)

    @property
    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def total(self, column="frames"):
        return one(self.db, f"SELECT coalesce(sum({column}), 0) FROM minutes")

    def stores_more(self, frames=10):
        wanted = self.total() + frames
        until(lambda: self.total() >= wanted)

    def assert_whole(self, with_crops=True):
        assert sql(self.db, "PRAGMA integrity_check") == [("ok",)]
        assert sql(self.db, "PRAGMA foreign_key_check") == []
        bare = "SELECT count(*) FROM particles WHERE id NOT IN (SELECT particle_id FROM crops)"
        assert not with_crops or one(self.db, bare) == 0
