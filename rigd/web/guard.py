"""Who may ask, and what a browser may do with the answer."""

import hmac
import ipaddress
import socket
import unicodedata
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from flask import Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Forbidden, Unauthorized

from rigd.errors import RigdError
from rigd.settings import WebSettings

MOST_BODY_BYTES = 4096
PASSWORD_LENGTHS = range(8, 257)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
        " connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, web: WebSettings) -> None:
        self._is_local = _is_loopback(web.host)
        self._digest = _digest(_read_password(web.password_file)) if web.password_file else None
        if not (self._is_local or self._digest):
            raise RigdError(
                f"other machines could reach {web.host or 'that address'}, so it needs a password:"
                " give --password-file, or leave --host out and use an SSH tunnel"
            )
        machine = socket.gethostname()
        own = () if self._is_local else (web.host, machine, f"{machine}.local")
        self._names = {name.lower() for name in (*own, *web.names)}

    def check(self) -> None:
        """Refuse the current request unless it is meant for this page, by someone entitled."""
        self._check_host()
        if request.method not in ("GET", "HEAD"):
            _check_origin()
        self._check_password()

    def _check_host(self) -> None:
        """Another site can point its own name at this machine. A tunnel may use any port."""
        try:
            name = urlsplit(f"//{request.host}").hostname or ""
        except ValueError:
            name = ""
        if not (_is_loopback(name) or name in self._names or (_ip(name) and not self._is_local)):
            raise BadRequest(
                f"this page does not answer to the name {name!r}: use localhost, or add the name"
                " to names under [web] in the settings"
            )

    def _check_password(self) -> None:
        given = request.authorization and request.authorization.password
        if self._digest and not hmac.compare_digest(_digest(given or ""), self._digest):
            raise Unauthorized(
                "this page needs its password, with any user name",
                www_authenticate=WWWAuthenticate("basic", {"realm": "rigd", "charset": "UTF-8"}),
            )


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _check_origin() -> None:
    """Browsers say where a write comes from. Another port of localhost is another site."""
    own = (None, f"http://{request.host}", f"https://{request.host}")
    site = request.headers.get("Sec-Fetch-Site", "same-origin")
    if request.origin not in own or site != "same-origin":
        raise Forbidden("a write from another site is refused: use the page itself")


def _ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _ip(name)
    return address.is_loopback if address else name.lower() == "localhost"


def _digest(password: str) -> bytes:
    """All are of one length, so comparing them does not give the password's away."""
    return sha256(unicodedata.normalize("NFKC", password).encode()).digest()


def _read_password(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            password = file.read(4 * PASSWORD_LENGTHS.stop).strip()
    except OSError as error:
        raise RigdError(f"cannot read the password file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RigdError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    if len(password) not in PASSWORD_LENGTHS or "\n" in password or "\0" in password:
        raise RigdError(
            f"{path} must hold just the password: one line of {PASSWORD_LENGTHS[0]} to"
            f" {PASSWORD_LENGTHS[-1]} characters, in UTF-8"
        )
    return password
