"""`rigd web`: the page, on a socket."""

import gc
import logging
import signal
import socket
import sys
from pathlib import Path

import waitress

from rigd.errors import RigdError
from rigd.settings import Settings, WebSettings
from rigd.web.guard import MOST_BODY_BYTES, Guard

log = logging.getLogger(__name__)

MOST_HEADER_BYTES = 32 << 10  # room for the cookies of other programs on localhost


def serve(settings: Settings, config: Path | None) -> None:
    """Serve until SIGTERM or SIGINT. `config` is the settings' file, for `rigd train` to read."""
    guard = Guard(settings.web)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with _bound(settings.web) as listener:
        from rigd.web.app import create_app, warm_up  # slow, so mistakes are reported first

        app = create_app(settings, guard, config)
        warm_up(app)
        gc.freeze()  # or a full collection would walk all of Matplotlib during some request
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting in turn is usual
        server = waitress.create_server(
            app,
            sockets=[listener],
            threads=8,
            ident="rigd",
            max_request_header_size=MOST_HEADER_BYTES,
            max_request_body_size=MOST_BODY_BYTES,
        )
        host, port = listener.getsockname()[:2]
        address = f"[{host}]" if ":" in host else host
        log.info("Serving %s at http://%s:%d/", settings.store.path, address, port)
        server.run()


def _bound(web: WebSettings) -> socket.socket:
    """Not yet listening: the port opens when the page is ready to answer at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in web.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((web.host, web.port))
    except (OSError, TypeError) as error:  # the latter, for a name that cannot be encoded
        listener.close()
        raise RigdError(
            f"cannot listen on {web.host} port {web.port}: {getattr(error, 'strerror', error)};"
            " choose another --port or --host"
        ) from None
    return listener
