"""The daemon's log, for a terminal or for systemd's journal."""

import logging
import os
import time
from dataclasses import dataclass

BURST, QUIET_S = 10, 600
SYSLOG_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


def set_up_log() -> None:
    """Times for a terminal, priorities for the journal, and for both a limit on repeats."""
    handler = logging.StreamHandler()
    to_journal = "JOURNAL_STREAM" in os.environ
    for_terminal = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z")
    handler.setFormatter(_JournalFormatter() if to_journal else for_terminal)
    handler.addFilter(FloodGate())
    logging.basicConfig(handlers=[handler], force=True)


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"<{SYSLOG_PRIORITIES.get(record.levelno, 3)}>"
        return "\n".join(prefix + line for line in super().format(record).splitlines())


@dataclass
class _Repeats:
    since_s: float
    count: int = 0


class FloodGate(logging.Filter):
    """Lets each line of code log BURST times in QUIET_S, and later says what it held back."""

    def __init__(self) -> None:
        super().__init__()
        self._repeats: dict[tuple[str, int], _Repeats] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        origin, now_s = (record.pathname, record.lineno), time.monotonic()
        repeats = self._repeats.setdefault(origin, _Repeats(now_s))
        if now_s - repeats.since_s > QUIET_S:
            if repeats.count > BURST:
                record.msg = f"{record.msg} ({repeats.count - BURST} like this were left out)"
            repeats.since_s, repeats.count = now_s, 0
        repeats.count += 1
        return repeats.count <= BURST
