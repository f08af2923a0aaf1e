"""A start that has to wait for its database, as on a full disk."""

import logging
import time
from contextlib import closing

from rigd.daemon.custody import Custody
from rigd.daemon.health.server import HealthServer
from rigd.daemon.health.status import Health
from rigd.daemon.systemd import Notifier
from rigd.pipeline.steps import Pipeline
from rigd.settings import Settings
from rigd.store.database import UnavailableError
from rigd.store.disk import disk_space

log = logging.getLogger(__name__)

RETRY_S = 0.5


def why_not_open(custody: Custody) -> str | None:
    """Try once. What waiting would not mend is raised."""
    try:
        custody.open()
    except UnavailableError as error:
        return f"waiting to start: {error}"
    return None


def wait_for_database(
    custody: Custody, settings: Settings, pipeline: Pipeline, systemd: Notifier
) -> None:
    """Meanwhile the log, `rigd status` and systemd are told why."""
    if not (reason := why_not_open(custody)):
        return
    log.error("%s", reason)
    systemd.ready()
    with closing(HealthServer(settings.store.path, pipeline)) as server:
        while reason:
            free_mb = round(disk_space(settings.store.path, None).free_mb)
            server.publish(Health("connecting", disk_free_mb=free_mb, faults=[reason]))
            systemd.status(reason)
            systemd.heartbeat()
            time.sleep(RETRY_S)
            reason = why_not_open(custody)
    log.info("the database can be written: starting")
