"""The metrics and deploy/, before a real Prometheus."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.http.support import MARKUP, WEAK, closed, fly, opened, post, program, series, served, until

DEPLOY = Path(__file__).parents[2] / "deploy"


def promtool(*arguments, stdin=None):
    run = subprocess.run([program("promtool"), *arguments], input=stdin, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(each.name.removeprefix("flightwatch_"), *each.labels.values()): each.value for each in samples}


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/fleet.json").read_text())["panels"]
    return {panel["title"]: panel["targets"][0]["expr"] for panel in panels}


def test_metrics_follow_the_service(service, client):
    fly(service, firmware=f"{MARKUP} %s 0.0\n\x1b\0\\", windows_scored=3, window_score=0.75)
    service.add_scoring(0.25, lag_s=0.5, skipped=7)
    post(service, opened(), opened("link", subsystem="link"))
    expected = {
        ("score", "imu"): 0.5,
        ("coverage", "compass"): 0,
        ("windows_scored_total",): 3,
        ("window_score",): 0.75,
        ("active_alerts", "warning"): 2,
        ("alerts_total", "warning"): 1,
        ("state", "warning"): 1,
        ("message_rate_hertz", "accel"): 50,
        ("link_lost_messages_total",): 4,
        ("scoring_seconds_total",): 0.25,
        ("scoring_lag_seconds",): 0.5,
        ("scoring_skipped_total",): 7,
        ("bundle_info", "test"): 1,
        ("vehicle_info", "multirotor", rf"{MARKUP} %s 0.0\n\x1b\x00" + "\\", "kestrel"): 1,
    }
    assert expected.items() <= scrape(client).items()
    post(service, closed())
    expected = {("active_alerts", "warning"): 1, ("alerts_total", "warning"): 1, ("state", "partial"): 1}
    assert expected.items() <= scrape(client).items()


def test_promtool_accepts_the_metrics_the_settings_and_the_rules(service, client):
    fly(service)
    post(service, opened())
    promtool("check", "metrics", stdin=client.get("/metrics").text)
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("rule_cases.yml"))


def test_the_rules_and_the_dashboard_name_only_metrics_that_exist(service, client):
    fly(service)
    text = (DEPLOY / "prometheus/rules.yml").read_text() + " ".join(dashboard_queries().values())
    exposed = re.findall(r"# TYPE (\w+)", client.get("/metrics").text)
    assert set(re.findall(r"flightwatch_\w+", text)) <= set(exposed)


def test_prometheus_scrapes_fires_the_shipped_rules_and_fills_the_dashboard(service, tmp_path):
    def ask(route, **query):
        with suppress(httpx.TransportError, json.JSONDecodeError):  # it is still starting
            return prometheus.get(f"/api/v1/{route}", params=query).json()["data"]
        return {"alerts": [], "result": []}

    def firing():
        return [
            each["annotations"]["summary"] for each in ask("alerts")["alerts"] if each["state"] == "firing"
        ]

    def panel(query):
        return ask("query", query=query.replace("$vehicle", ".*").replace("$__rate_interval", "1m"))["result"]

    folder = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus")
    settings, vehicles = folder / "prometheus.yml", folder / "vehicles.yml"
    settings.write_text(re.sub(r": \ds\n", ": 1s\n", settings.read_text()))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    command = [program("prometheus"), f"--config.file={settings}", f"--web.listen-address={address}"]
    fly(service)
    service.set_problem("recorder", "The disk is full")
    service.health.latest, service.health.findings = series()[-1], (WEAK,)
    post(service, opened())
    process = None
    try:
        with httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as prometheus:
            with served(service) as client:
                vehicles.write_text(vehicles.read_text().replace("8787", str(client.base_url.port)))
                process = subprocess.Popen([*command, f"--storage.tsdb.path={tmp_path / 'tsdb'}"])
                assert until(lambda: len(firing()) == 2)
                assert "bench: propulsion alarm (thrust_loss)" in firing()
                for query in dashboard_queries().values():
                    until(lambda query=query: panel(query))
            until(lambda: firing() == ["bench went quiet while armed"])
    finally:
        if process:
            process.kill()
            process.wait()
