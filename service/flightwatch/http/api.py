"""The HTTP routes. All of them only read."""

import asyncio
import os
import re
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Header, HTTPException, Query
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from flightwatch import __version__
from flightwatch.alerts.alert import Severity
from flightwatch.alerts.store import Filter
from flightwatch.http import documents, downloads, metrics
from flightwatch.http.access import cookie_name
from flightwatch.http.documents import Refusal
from flightwatch.http.recording_report import RecordingReport, ReportMaker
from flightwatch.http.state import ServiceState
from flightwatch.http.stream import AlertStreams, EventStream
from flightwatch.reports import html
from flightwatch.reports.evidence import AlertDetail, alert_detail, to_json
from flightwatch.telemetry.streams import Subsystem

PAGE_SIZE = 1000
_REVISION = r"^[0-9]{1,18}$"
_COMPRESSED = re.compile(r"/(scores|status|health/flights|alerts/(?!stream$).*|recordings(/[^/]+/report)?)?")
_NOT_FOUND: dict[int | str, dict[str, Any]] = {404: {"model": Refusal, "description": "There is none"}}


class Json(Response):
    """Documents are typed already, so they skip FastAPI's costly validation."""

    media_type = "application/json"

    def __init__(self, text: str, status_code: int = 200) -> None:
        super().__init__(text, status_code, {"cache-control": "no-store"})


def create_api(
    service: ServiceState, streams: AlertStreams, reports: ReportMaker, token: str | None
) -> ASGIApp:
    api = FastAPI(
        title="flightwatch",
        version=__version__,
        summary="Read-only. Away from loopback, every route but /healthz needs the token.",
        docs_url=None,  # these pages load their scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    _add_monitoring(api, service)
    _add_alerts(api, service, streams)
    _add_recordings(api, service, reports)
    _add_health(api, service)
    _add_page(api, token)
    if token is not None:
        _describe_token(api)
    return _thrifty(api, service)


def _thrifty(api: FastAPI, service: ServiceState) -> ASGIApp:
    """Saves the link by compressing large documents, and the CPU by answering scrapes ahead of the router."""
    compressing = GZipMiddleware(api, compresslevel=5)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if path == "/metrics":
            await _scrape(service)(scope, receive, send)
        elif _COMPRESSED.fullmatch(path):
            await compressing(scope, receive, send)
        else:
            await api(scope, receive, send)

    return app


def _scrape(service: ServiceState) -> Response:
    return Response(metrics.render(service), media_type=metrics.CONTENT_TYPE)


def _add_monitoring(api: FastAPI, service: ServiceState) -> None:
    @api.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Prometheus text, with the prefix `flightwatch_`."""
        return _scrape(service)

    unwell = {"model": documents.Health, "description": "Not listening yet, or detection has stopped"}

    @api.head("/healthz", include_in_schema=False)
    @api.get("/healthz", response_model=documents.Health, responses={503: unwell})
    async def healthz() -> Response:
        """200 while the service listens to its source and scores, even if it has problems."""
        health = documents.health(service)
        return Json(to_json(health), 200 if health.status in ("ok", "degraded") else 503)

    @api.get("/status", response_model=documents.ServiceStatus)
    async def status() -> Response:
        """What is watched, degraded, muted or not watched, and why."""
        return Json(to_json(documents.service_status(service)))

    @api.get("/scores", response_model=documents.Scores)
    async def scores() -> Response:
        """Each subsystem's score over the last two minutes, where 1 is the threshold."""
        return Json(to_json(documents.recent_scores(service)))


def _add_alerts(api: FastAPI, service: ServiceState, streams: AlertStreams) -> None:
    feed = service.alerts

    @api.get("/alerts", response_model=documents.AlertPage)
    async def alerts(
        active: bool | None = None,
        severity: Annotated[tuple[Severity, ...], Query()] = (),
        subsystem: Annotated[tuple[Subsystem, ...], Query()] = (),
        cursor: Annotated[str | None, Query(pattern=_REVISION, description="A `next_cursor`.")] = None,
        limit: Annotated[int, Query(ge=1, le=PAGE_SIZE)] = PAGE_SIZE,
    ) -> Response:
        """The newest alerts that pass the filters, earlier runs included."""
        wanted = Filter(active, severity, subsystem, None if cursor is None else int(cursor))
        if feed.may_read_disk(wanted, limit + 1):
            entries = await asyncio.to_thread(feed.newest, wanted, limit + 1)
        else:
            entries = feed.newest(wanted, limit + 1)
        listed = ",".join([entry.alert_json for entry in reversed(entries[:limit])])
        more = f',"next_cursor":"{entries[limit - 1].number}"' if len(entries) > limit else ""
        return Json(f'{{"alerts":[{listed}]{more}}}')

    @api.get(
        "/alerts/stream",
        response_class=EventStream,
        responses={
            200: {"content": {EventStream.media_type: {"schema": {"type": "string"}}}},
            429: {"content": {"application/json": {}}, "description": "Too many clients"},
        },
    )
    async def alert_stream(
        last_event_id: Annotated[str | None, Header(pattern=_REVISION)] = None,
    ) -> Response:
        """Server-sent events `opened`, `updated` and `closed`, each with the alert as its data."""
        return EventStream(streams, None if last_event_id is None else int(last_event_id))

    @api.get("/alerts/{id}", response_model=AlertDetail, responses=_NOT_FOUND)
    def alert(id: str) -> Response:
        """One alert, with what the engine saw around its onset."""
        found = feed.find(id)
        if found is None:
            raise HTTPException(404, "There is no such alert")
        entry, evidence = found
        return Json(to_json(alert_detail(entry.alert, evidence)))


def _add_recordings(api: FastAPI, service: ServiceState, reports: ReportMaker) -> None:
    @api.get("/recordings", response_model=documents.Recordings)
    def recordings() -> Response:
        """The recorded flights, by name."""
        files = downloads.recording_files(service.recordings)
        return Json(to_json(documents.Recordings([downloads.describe(*file) for file in files.items()])))

    @api.get(
        "/recordings/{name}",
        response_class=Response,
        responses={200: {"content": {downloads.Download.media_type: {}}}, **_NOT_FOUND},
    )
    def recording(name: str) -> Response:
        """One recording. A `Range` header resumes a broken download."""
        path, facts = find(name)
        return downloads.Download(
            path, media_type=downloads.Download.media_type, filename=name, stat_result=facts
        )

    refusals: dict[int | str, dict[str, Any]] = {
        status: {"content": {"application/json": {}}, "description": description}
        for status, description in ((404, "There is none"), (409, "It cannot be replayed"), (429, "Busy"))
    }

    @api.get("/recordings/{name}/report", response_class=RecordingReport, responses=refusals)
    def recording_report(name: str) -> Response:
        """The report of one recording. It is made when asked for, one at a time."""
        return RecordingReport(reports, find(name)[0])

    def find(name: str) -> tuple[Path, os.stat_result]:
        facts = downloads.recording_files(service.recordings).get(name)
        if service.recordings is None or facts is None:
            raise HTTPException(404, "There is no such recording")
        return service.recordings / name, facts


def _add_health(api: FastAPI, service: ServiceState) -> None:
    @api.get("/health/flights", response_model=documents.HealthFlights)
    def health_flights(
        vehicle: str | None = None,
        before: Annotated[int | None, Query(ge=1, le=2**31, description="A flight's `number`.")] = None,
        limit: Annotated[int, Query(ge=1, le=PAGE_SIZE)] = PAGE_SIZE,
    ) -> Response:
        """The newest flights of the health record, with their vitals and findings."""
        flights = service.health.flights(limit, vehicle, before)
        return Json(to_json({"flights": [flight.to_json() for flight in flights]}))


def _add_page(api: FastAPI, token: str | None) -> None:
    @api.get("/", response_class=HTMLResponse)
    def page() -> Response:
        """The page for a tablet or phone."""
        response = HTMLResponse(html.document("live"), headers={"x-frame-options": "SAMEORIGIN"})
        if token is not None:
            response.set_cookie(cookie_name(token), token, max_age=365 * 86_400, httponly=True)
        return response


def _describe_token(api: FastAPI) -> None:
    """`AuthMiddleware` checks the token before any route, so FastAPI has to be told."""
    describe = api.openapi

    def with_token() -> dict[str, Any]:
        description = describe()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        refusal = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
        for path, operations in description["paths"].items():
            if path != "/healthz":
                operations["get"]["security"] = [{"token": []}]
                operations["get"]["responses"]["401"] = {"description": "No valid token", "content": refusal}
        return description

    api.openapi = with_token  # type: ignore[method-assign]
