"""`rigd run`: the loop that takes frames from the camera, through the pipeline, to the writer."""

import logging
import signal
import sys
import time
from contextlib import ExitStack, closing

from rigd.daemon.capture.link import CameraLink, longest_silence_s
from rigd.daemon.capture.messages import Closed
from rigd.daemon.clock import ClockCheck
from rigd.daemon.custody import Custody
from rigd.daemon.health.server import HealthServer
from rigd.daemon.health.vitals import Vitals
from rigd.daemon.model_watch import ModelWatch
from rigd.daemon.outages import OutageLog
from rigd.daemon.systemd import Notifier
from rigd.daemon.waiting import wait_for_database, why_not_open
from rigd.daemon.writer_thread import WriterThread
from rigd.errors import RigdError
from rigd.heap import collect_seldom
from rigd.pipeline.claim import new_run
from rigd.pipeline.steps import Pipeline, warm_up
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings
from rigd.store.batch import LARGEST_BATCH_BYTES
from rigd.times import SECOND_US, now_us

log = logging.getLogger(__name__)

# Frames are taken a few at a time: the first of them finds the processor's caches cold.
PAUSE_FRAMES, LONGEST_PAUSE_S = 4, 0.12
COMMIT_EVERY_S = 0.4  # with the frames on their way, a kill loses under a second
HOLD_FRAMES_S, HOLD_FIRST_FRAMES_S = 0.3, 2.0  # for the frames after them, which may not come
DRAIN_S, LAST_COMMIT_S = 1.0, 1.5  # with closing the camera, a stop takes under 5 s
DISK_HUNG_S = 120


def run(settings: Settings) -> None:
    """Capture until SIGTERM or SIGINT, or until a recording that does not loop has ended."""
    custody = Custody(settings.store.path)  # the writer closes it, as the last to use it
    why_not_open(custody)  # a mistake is reported before the wait for machine code
    models = load_code(settings)
    collect_seldom()
    _Daemon(settings, custody, models).run()


def load_code(settings: Settings) -> ModelWatch:
    """Load the model and all the machine code, compiling and caching what is not cached yet."""
    # scikit-learn loads pandas if it can, which would cost the daemon 35 MB and 0.2 s for nothing.
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        import sklearn  # noqa: F401

        del sys.modules["pandas"]
    models = ModelWatch(settings.model_path, settings.optics.pixel_mm)
    warm_up(settings, models.model)
    return models


class _Daemon:
    def __init__(self, settings: Settings, custody: Custody, models: ModelWatch) -> None:
        self._settings, self._models = settings, models
        self._systemd = Notifier()
        self._pipeline = Pipeline(settings, models.model)
        wait_for_database(custody, settings, self._pipeline, self._systemd)
        camera, started_us, database = settings.camera, now_us(), custody.open()
        self._camera = CameraLink(settings)
        self._frames_wait = self._camera.frames_wait
        longest_gap_us = round(longest_silence_s(camera.fps) * SECOND_US)
        self._clock = ClockCheck.of_files() if self._frames_wait else ClockCheck.of_camera(database)
        gap_us = None if self._frames_wait else longest_gap_us
        self._outages = OutageLog(started_us, gap_us, self._clock)
        self._outages.log_start(self._pipeline.batch, started_us)
        source = " ".join(map(str, filter(None, (camera.kind, camera.path, camera.serial))))
        run = new_run(source, settings, models.model, started_us)
        self._writer = WriterThread(custody, run, settings)
        self._vitals = Vitals(self._camera, self._pipeline, self._writer, settings.store)
        self._last_frame_s = time.monotonic()
        self._pause_s = min(PAUSE_FRAMES / camera.fps, LONGEST_PAUSE_S)
        self._camera_state: str | None = None
        self._stopping = False
        self._server = HealthServer(settings.store.path, self._pipeline)
        self._files_opened = self._writer.files_opened

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        with ExitStack() as last:
            last.callback(lambda: self._server.close())
            last.callback(self._commit_remaining)
            last.enter_context(closing(self._camera))
            self._systemd.ready()
            due_s = 0.0
            while not (self._stopping or self._camera.has_ended):
                self._take_a_frame()
                if self._pipeline.batch.size_bytes > LARGEST_BATCH_BYTES:
                    self._submit_batch()
                if time.monotonic() >= due_s:
                    due_s = time.monotonic() + COMMIT_EVERY_S
                    self._submit_batch()
                    self._report()
            self._systemd.stopping()
            for message in self._camera.drain(DRAIN_S):
                self._handle(message)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _take_a_frame(self) -> None:
        if self._frames_wait and self._writer.is_full:
            time.sleep(LONGEST_PAUSE_S)
            return
        # Which frames still wait is read from the database, so that has to be up to date.
        settled = self._writer.is_idle and not self._pipeline.batch.files
        if message := self._camera.poll(may_connect=settled or not self._frames_wait):
            self._handle(message)
        elif self._camera.is_idle:
            time.sleep(self._pause_s)
        hold_s = HOLD_FIRST_FRAMES_S if self._pipeline.view.is_learning else HOLD_FRAMES_S
        if time.monotonic() - self._last_frame_s > hold_s:
            self._pipeline.flush()

    def _handle(self, message: Frame | UnreadableFrame | Closed) -> None:
        pipeline = self._pipeline
        if isinstance(message, Closed):
            pipeline.flush()
            if message.dropped:
                pipeline.account.count_dropped(pipeline.batch, message.dropped, now_us())
            if self._camera.failure:
                self._outages.begin(self._camera.failure)
        elif self._writer.is_full and not self._frames_wait:
            pipeline.account.count_dropped(
                pipeline.batch, 1 + message.dropped_before, message.time_us
            )
            self._outages.begin("the database could not be written")
        else:
            if not self._frames_wait:
                self._outages.end(pipeline.batch, message.time_us)
            if (state := self._camera.description) and state != self._camera_state:
                pipeline.batch.cameras.append((message.time_us, state))
                self._camera_state = state
            pipeline.feed(message)
            self._last_frame_s = time.monotonic()

    def _submit_batch(self) -> None:
        if self._frames_wait and self._camera.is_capturing:
            self._outages.end(self._pipeline.batch, now_us())
        self._outages.extend(self._pipeline.batch, now_us())
        self._clock.mark(self._pipeline.batch)
        self._writer.weigh_backlog()
        if self._pipeline.batch and not self._writer.is_full:
            self._writer.submit(self._pipeline.hand_over())
        self._models.look()
        if (model := self._models.model) is not self._pipeline.model:
            log.info("labelling with %s from now on", model.name)
            self._pipeline.use_model(model)

    def _report(self) -> None:
        """Publish the health. The watchdog is fed if the writer works, camera or no camera."""
        if not self._writer.is_alive:
            raise RigdError("the database writer has failed: see the log above")
        health = self._vitals.take(self._models.refusal, self._clock.warning)
        if self._files_opened != self._writer.files_opened:  # the socket may have gone with it
            self._files_opened = self._writer.files_opened
            self._server.close()
            self._server = HealthServer(self._settings.store.path, self._pipeline)
        self._server.publish(health)
        well = f"capturing at {health.fps:.0f} fps"
        self._systemd.status("; ".join(health.faults + health.warnings) or well)
        if time.monotonic() - self._writer.active_s < DISK_HUNG_S:
            self._systemd.heartbeat()

    def _commit_remaining(self) -> None:
        self._pipeline.flush()
        self._outages.extend(self._pipeline.batch, now_us())
        self._clock.mark(self._pipeline.batch)
        self._writer.submit(self._pipeline.hand_over())
        if lost := self._writer.finish(LAST_COMMIT_S):
            log.error("%d frames could not be written: %s", lost, self._writer.failure)
        log.info("stopped after %s", self._pipeline.account.totals)
