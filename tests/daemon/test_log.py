import logging

from rigd.daemon import log


def test_a_repeated_message_does_not_flood_the_log(monkeypatch):
    gate = log.FloodGate()

    def record(line):
        return logging.LogRecord("rigd", logging.ERROR, "a.py", line, "frame %d", (1,), None)

    assert sum(gate.filter(record(1)) for _ in range(1000)) == log.BURST
    assert gate.filter(record(2))
    monkeypatch.setattr(log, "QUIET_S", 0)
    assert gate.filter(later := record(1))
    assert later.getMessage() == "frame 1 (990 like this were left out)"
