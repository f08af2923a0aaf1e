"""The daemon's health, for Prometheus."""

from collections.abc import Iterator
from dataclasses import dataclass

from flask import Blueprint, Response
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from rigd import __version__
from rigd.daemon.health.status import Health
from rigd.times import SECOND_US
from rigd.web.site import site

views = Blueprint("metrics", __name__)


@views.get("/metrics")
def metrics() -> Response:
    text = generate_latest(_HealthCollector(site().health()))
    return Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")


@dataclass(frozen=True)
class _HealthCollector(Collector):
    health: Health

    def collect(self) -> Iterator[Metric]:
        """What is unknown is left out, as a 0 would be taken for a measurement."""
        health = self.health
        last_us, free_mb = health.last_frame_us, health.disk_free_mb
        gauges = {
            "up": ("Whether the daemon answers", health.state in ("capturing", "connecting")),
            "capturing": ("Whether frames are coming in", health.state == "capturing"),
            "faults": ("Reasons why snow is going unrecorded", len(health.faults)),
            "warnings": ("Lesser problems", len(health.warnings)),
            "last_frame_timestamp_seconds": (
                "Time of the latest frame",
                last_us and last_us / SECOND_US,
            ),
            "frames_per_second": ("Frames received, over the last few seconds", health.fps),
            "disk_free_bytes": ("Room beside the database", free_mb and free_mb * 1e6),
            "saves_pictures": ("Whether there is room for crops", health.saves_pictures),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"rigd_{name}", meaning, value)
        counters = {
            "frames_analysed": health.analysed,
            "frames_unusable": health.unusable,
            "frames_dropped": health.dropped,
            "sightings": health.sightings,
        }
        for name, count in counters.items():
            if count is not None:
                yield CounterMetricFamily(f"rigd_{name}", "Since the daemon started", count)
        about = {"version": __version__, "camera": health.camera or "", "model": health.model or ""}
        yield InfoMetricFamily("rigd", "What is running", about)
