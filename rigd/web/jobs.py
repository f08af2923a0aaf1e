"""Long commands, one at a time, each in a process of its own that gives way to all others."""

import atexit
import json
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from werkzeug.exceptions import Conflict

from rigd.times import now_us


@dataclass
class Job:
    command: str
    process: subprocess.Popen[str]
    began_us: int = field(default_factory=now_us)
    is_running: bool = True
    was_stopped: bool = False
    result: dict[str, Any] = field(default_factory=dict)  # as printed; empty if it failed
    failure: str = ""


class Jobs:
    def __init__(self, config: Path | None) -> None:
        self.latest: Job | None = None
        self._options = ["--format=json", *([f"--config={config}"] if config else [])]
        self._starting = threading.Lock()
        atexit.register(self.stop)

    @property
    def is_busy(self) -> bool:
        return bool(self.latest and self.latest.is_running)

    def check_idle(self) -> None:
        if self.is_busy:
            raise Conflict("the rig is busy with a model: wait for that to end, or stop it")

    def start(self, command: str, *arguments: str) -> None:
        rigd = ["nice", "-n", "19", sys.executable, "-P", "-m", "rigd"]
        with self._starting:
            self.check_idle()
            process = subprocess.Popen(
                [*rigd, command, *self._options, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
            )
            self.latest = Job(command, process)
            threading.Thread(target=_follow, args=[self.latest], name=command, daemon=True).start()

    def stop(self) -> None:
        """Neither a model nor a label is ever left half written."""
        if self.latest and self.latest.is_running:
            self.latest.was_stopped = True
            self.latest.process.terminate()


def _follow(job: Job) -> None:
    printed, said = job.process.communicate()
    try:
        job.result = json.loads(printed)
    except ValueError:
        lines = said.splitlines() or [f"it ended with status {job.process.returncode}"]
        job.failure = lines[-1].removeprefix("rigd: ")
    job.is_running = False
