"""The Train button: `rigd train`, in a process of its own that gives way to all others."""

import json
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

from werkzeug.exceptions import Conflict

from rigd.settings import Settings

LONGEST_S = 3600


class Outcome(NamedTuple):
    is_saved: bool
    scores: dict[str, Any]  # as the command prints them; empty if it did not get so far
    message: str


class Trainer:
    def __init__(self, settings: Settings, config: Path | None) -> None:
        self.model_path = settings.model.path
        self.outcome: Outcome | None = None
        self._arguments = [
            str(settings.store.path.absolute()),
            f"--out={self.model_path}",
            *([f"--config={config}"] if config else []),
        ]
        self._running = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def start(self) -> None:
        if self.model_path is None:
            raise Conflict("there is nowhere to save a model: set path under [model]")
        if not self._running.acquire(blocking=False):
            raise Conflict("training is under way: wait for it to end")
        threading.Thread(target=self._run, name="train", daemon=True).start()

    def _run(self) -> None:
        rigd = ["nice", "-n", "19", sys.executable, "-P", "-m", "rigd"]
        try:
            done = subprocess.run(
                [*rigd, "train", "--format=json", *self._arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=LONGEST_S,
                check=False,
            )
            lines = done.stderr.splitlines() or [f"`rigd train` ended with {done.returncode}"]
            scores = json.loads(done.stdout or "{}")
            self.outcome = Outcome(done.returncode == 0, scores, lines[-1].removeprefix("rigd: "))
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            self.outcome = Outcome(False, {}, str(error))
        finally:
            self._running.release()
