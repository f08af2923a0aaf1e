"""Tallies a crowded minute in a process of its own, which gives way to capture.

In the writer's thread it would hold up commits for seconds, and keep the memory afterwards.
"""

import os
import subprocess
import sys
from pathlib import Path

from rigd.errors import RigdError
from rigd.lifetime import die_with_parent
from rigd.store import tally
from rigd.store.database import Database
from rigd.times import MINUTE_US, Span


class TallyProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def is_running(self) -> bool:
        """Raises RigdError, once, if it has failed."""
        if self._process and (status := self._process.poll()) is not None:
            self._process = None
            if status:
                raise RigdError(f"its process ended with status {status}")
        return self._process is not None

    def start(self, database: Database, time_us: int) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, database.path, str(time_us)],
            stdin=subprocess.DEVNULL,
            process_group=0,  # Ctrl-C is for the daemon
        )
        # A process that is only nice keeps its core for milliseconds when the daemon wakes.
        os.sched_setscheduler(self._process.pid, os.SCHED_IDLE, os.sched_param(0))

    def stop(self) -> None:
        """The minute is left out of date, for readers or the next run to tally."""
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None


def main() -> None:
    die_with_parent()
    path, time_us = Path(sys.argv[1]), int(sys.argv[2])
    try:
        tally.catch_up(Database(path), Span(time_us, time_us + MINUTE_US))
    except RigdError as error:
        sys.exit(f"rigd: {error}")


if __name__ == "__main__":
    main()
