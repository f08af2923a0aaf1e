"""Turns the state of the daemon's parts into its health."""

import time
from collections import deque
from dataclasses import asdict, replace

from rigd.daemon.capture.link import CameraLink
from rigd.daemon.health.status import Health
from rigd.daemon.writer_thread import WriterThread
from rigd.pipeline.account import Totals
from rigd.pipeline.steps import Pipeline
from rigd.records import Trouble
from rigd.settings import StoreSettings
from rigd.store.disk import disk_space
from rigd.vision.troubles import advice

RATE_OVER_S = 5
BLIND_AFTER_S = 2
LOSSES_OVER_S = 60
TOLERATED_LOSS = 0.01  # of the frames


class Vitals:
    def __init__(
        self, camera: CameraLink, pipeline: Pipeline, writer: WriterThread, store: StoreSettings
    ) -> None:
        self._camera, self._pipeline, self._writer, self._store = camera, pipeline, writer, store
        self._history: deque[tuple[float, Totals]] = deque()

    def take(self, *other_warnings: str | None) -> Health:
        camera, pipeline, writer = self._camera, self._pipeline, self._writer
        now_s = time.monotonic()
        self._history.append((now_s, replace(pipeline.account.totals)))
        while now_s - self._history[0][0] > LOSSES_OVER_S:
            self._history.popleft()
        seconds, lately = self._change_over(RATE_OVER_S)
        view, unusable = pipeline.view, pipeline.account.unusable
        blind = unusable and not self._change_over(BLIND_AFTER_S)[1].analysed
        troubles = view.troubles | Trouble.REPEATS * (lately.repeated > lately.analysed / 10)
        faults = [
            None if camera.is_capturing else f"no frames: {camera.failure or 'connecting'}",
            f"every frame is unusable: {unusable}" if blind else None,
            *writer.faults,
        ]
        warnings = [
            *writer.warnings,
            "no new file has come: check the camera's software" if camera.is_starved else None,
            *(() if blind else advice(Trouble(troubles) & ~Trouble.INTERLACED)),
            *other_warnings,
            *self._losses(),
        ]
        return Health(
            "capturing" if camera.is_capturing else "connecting",
            camera.description,
            pipeline.latest.frame.time_us if pipeline.latest else None,
            round((lately.analysed + lately.repeated + lately.unusable) / seconds, 1)
            if seconds
            else 0.0,
            **asdict(pipeline.account.totals),
            picture=str(view.preparer.kind) if pipeline.latest else None,
            clear_share=round(view.visibility.clear_share, 3) if view.visibility else None,
            disk_free_mb=self._disk_free_mb(),
            saves_pictures=writer.saves_pictures,
            crops=str(writer.budget.keeping) if writer.budget else None,
            room_hours=writer.budget.rounded_hours if writer.budget else None,
            model=pipeline.model.name,
            faults=list(filter(None, faults)),
            warnings=list(filter(None, warnings)),
        )

    def _change_over(self, seconds: float) -> tuple[float, Totals]:
        now_s, now = self._history[-1]
        then_s, then = next(entry for entry in self._history if now_s - entry[0] <= seconds)
        changes = (a - b for a, b in zip(asdict(now).values(), asdict(then).values(), strict=True))
        return now_s - then_s, Totals(*changes)

    def _losses(self) -> list[str]:
        _, lately = self._change_over(LOSSES_OVER_S)
        frames = lately.analysed + lately.unusable + lately.dropped
        return [
            f"{count} of the last {frames} frames were {fate}"
            for fate, count in (("dropped", lately.dropped), ("unusable", lately.unusable))
            if count > TOLERATED_LOSS * frames
        ]

    def _disk_free_mb(self) -> int | None:
        try:
            return round(disk_space(self._store.path, None).free_mb)
        except OSError:  # the writer reports it
            return None
