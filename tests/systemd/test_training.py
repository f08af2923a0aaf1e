"""Train and swap models through the page, with both units in their sandboxes and not as root."""

import json
import os
import pwd
import re
import shutil
import sys
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator

from rigd.classifier.model import load_model
from rigd.daemon.health.status import read_health
from tests.rig import one, until
from tests.web.pictured import PicturedSeason

ROOT = Path(__file__).parents[2]
USER = pwd.getpwnam("nobody")  # for rigd, whom a test may not add to the machine
# Only places change. The rest of the sandbox is as shipped.
OVERRIDE = """
[Unit]
DefaultDependencies=no
[Service]
ExecStart=
ExecStart={python} -m rigd {command} --config /run/rigd/rigd.toml
User=nobody
RemoveIPC=no
SupplementaryGroups=
StateDirectory=
CacheDirectory=
BindPaths={home}/state:/run/rigd {home}/cache:/run/cache /run/user/0/systemd/notify
WorkingDirectory=/run/rigd
Environment=NUMBA_CACHE_DIR=/run/cache MPLCONFIGDIR=/run/cache/matplotlib PYTHONPATH={root}
ProtectHome=tmpfs
BindReadOnlyPaths={root} {prefixes}
OOMScoreAdjust=0
StandardOutput=append:{home}/log
"""
ASK = """
import sys, urllib.request as r
body, kind = sys.argv[2].encode() or None, {"Content-Type": "application/json"}
request = r.Request("http://127.0.0.1:8080" + sys.argv[1], body, kind)
print(r.build_opener(r.ProxyHandler({})).open(request, timeout=60).read().decode())
"""


def copy_machine_code(cache):
    """As an earlier start would have left it. Whatever is missing is compiled in the sandbox."""
    cache.mkdir()
    for file in (ROOT / "rigd").glob("**/__pycache__/*.nb[ic]"):
        folder = cache / UserProvidedCacheLocator.get_suitable_cache_subpath(str(file.parent))
        folder.mkdir(exist_ok=True)
        shutil.copy(file, folder)


@pytest.mark.timeout(900)
def test_a_model_is_trained_taken_up_applied_and_put_back(manager, install, home):
    def ask(path, body=None):
        text = "" if body is None else json.dumps(body)
        return manager.inside(sys.executable, "-I", "-S", "-c", ASK, path, text)

    def finish(job):
        ask(f"/models/{job}", {})
        until(lambda: not page.children(), 400)
        return until(lambda: "aria-busy" not in (said := ask("/models")) and said)

    season = PicturedSeason((state := home / "state") / "rigd.db")
    for label, ids in season.strange_snow(60).items():
        season.review(ids, label, "random")
    (state / "in").mkdir()
    (state / "rigd.toml").write_text("camera = {kind = 'folder', path = 'in'}")
    copy_machine_code(home / "cache")
    for path in (*home.glob("state/**/*"), *home.glob("cache/**/*"), state, home / "cache"):
        os.chown(path, USER.pw_uid, USER.pw_gid)
    places = {"python": sys.executable, "home": home, "root": ROOT}
    places["prefixes"] = " ".join({sys.prefix, sys.base_prefix})
    for unit, command in (("rigd.service", "run"), ("rigd-web.service", "web")):
        install(unit, OVERRIDE.format(command=command, **places))
    manager.inside("chmod", "666", "/run/user/0/systemd/notify")  # as a system manager's is
    manager.inside("ip", "link", "set", "lo", "up")
    manager.systemctl("start", "rigd.service", "rigd-web.service")
    until(lambda: "Serving" in (home / "log").read_text(), 300)

    (page,) = (child for child in manager.children(recursive=True) if "web" in child.cmdline())
    until(lambda: manager.inside("ss", "--listening", "--tcp", "--no-header"))
    status = dict(re.findall(r"(\w+):\s+(\w+)", Path(f"/proc/{page.pid}/status").read_text()))
    assert [int(status[name]) for name in ("Uid", "CapEff", "Seccomp")] == [USER.pw_uid, 0, 2]
    assert os.statvfs(f"/proc/{page.pid}/root/etc").f_flag & os.ST_RDONLY

    assert "The new model is in service" in finish("train")
    place = state / "rigd.model.npz"
    assert place.stat().st_uid == USER.pw_uid
    until(lambda: read_health(season.path).model == load_model(place).name)
    assert "Done: 60 sightings" in finish("apply")
    assert one(season.path, "SELECT count(*) FROM particles WHERE label = 'graupel'") == 30
    ask("/models/put-back", {"id": "shipped"})
    until(lambda: read_health(season.path).model.endswith(load_model().name.partition("@")[2]))
    manager.systemctl("stop", "rigd.service", "rigd-web.service")
