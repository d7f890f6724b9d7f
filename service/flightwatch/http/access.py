"""Who may read: anyone on loopback, and elsewhere only those who hold the token."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from flightwatch.errors import FlightwatchError
from flightwatch.http.state import ServiceState
from flightwatch.reports import html

TOKEN_FILE = "token"
MAX_HEAD_BYTES = 16_384
TOO_LARGE = f"A request may have at most {MAX_HEAD_BYTES} bytes"
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,512}")


def read_token(path: Path) -> str:
    try:
        token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise FlightwatchError(f"cannot read the token file {path}: {error.strerror}") from error
    if not _TOKEN.fullmatch(token):
        raise FlightwatchError(f"{path} must hold one token of 16 to 512 letters, digits and ._~+/=-")
    return token


def own_token(service: ServiceState) -> tuple[str, Path | None]:
    """The token in the state folder, made at first start, and its file if it could be saved."""
    token = secrets.token_urlsafe(24)
    if service.folder is None:
        return token, None
    path = service.folder / TOKEN_FILE
    try:
        if path.exists() and path.stat().st_size:
            return read_token(path), path
        service.folder.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.touch(mode=0o600)
        with path.open("w") as file:
            print(token, file=file, flush=True)
            os.fsync(file.fileno())
    except (OSError, FlightwatchError) as error:
        service.set_problem("token", f"The access token lasts for this run only: {error}")
        return token, None
    return token, path


def cookie_name(token: str) -> str:
    """A browser keeps cookies by host and not by port, so each token needs a name of its own."""
    return f"flightwatch_{hashlib.sha256(token.encode()).hexdigest()[:8]}"


class AuthMiddleware:
    """Turns away what may not reach the API: large requests, writes and strangers."""

    def __init__(self, app: ASGIApp, token: str | None, local_only: bool) -> None:
        self._app = app
        self._token = token
        self._local_only = local_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._refusal(Request(scope)) or self._app
        await handler(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        scope, headers = request.scope, request.headers
        target_bytes = len(scope["path"]) + len(scope["query_string"])
        if target_bytes + sum(len(name) + len(value) for name, value in scope["headers"]) > MAX_HEAD_BYTES:
            return _refuse(431, TOO_LARGE)
        if request.method not in ("GET", "HEAD"):
            return _refuse(405, "This API is read-only", allow="GET, HEAD")
        if headers.get("content-length", "0") != "0" or "transfer-encoding" in headers:
            return _refuse(413, "A request may not have a body")
        if scope["path"] == "/healthz":
            return None
        if self._token is not None and not _holds(request, self._token):
            challenge = {"www-authenticate": "Bearer"}
            if "text/html" in headers.get("accept", ""):
                return HTMLResponse(html.token_page("token" in request.query_params), 401, challenge)
            detail = "A token is needed: send 'Authorization: Bearer TOKEN', or open /?token=TOKEN"
            return _refuse(401, detail, **challenge)
        if self._local_only and _is_foreign(headers.get("host", "localhost")):
            return _refuse(403, "Use localhost or an IP address, or start with --token-file or --open")
        return None


def _holds(request: Request, token: str) -> bool:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    offers = (
        bearer.strip() if scheme.lower() == "bearer" else "",
        request.cookies.get(cookie_name(token), ""),
        request.query_params.get("token", "").replace(" ", "+"),  # as typed, a + arrives as a space
        request.query_params.get("token", "").strip(),
    )
    return any(hmac.compare_digest(offer.encode(), token.encode()) for offer in offers)


def _is_foreign(host: str) -> bool:
    """A web site can point its own name at 127.0.0.1 and so read loopback through a browser."""
    name = re.sub(r":\d*$", "", host).strip("[]").lower()
    if name in ("localhost", "127.0.0.1"):
        return False
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return True
    return False


def _refuse(status: int, detail: str, **headers: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, {**headers, "connection": "close"})
