"""schemathesis holds the running server to its own description."""

import subprocess
import sys

import pytest

from tests.http.support import evidence, fly, opened, post, served

TOKEN = "a-token-for-the-whole-fleet"


def test_the_description_is_true_and_no_request_is_a_server_error(service, tmp_path):
    pytest.importorskip("schemathesis")
    fly(service)
    post(service, opened(evidence=evidence()))
    service.recordings.mkdir()
    (service.recordings / "a.tlog").write_bytes(b"flight")
    (tmp_path / "token").write_text(TOKEN)
    (tmp_path / "schemathesis.toml").write_text(
        '[dictionaries]\nids = {values = ["a1"]}\nnames = {values = ["a.tlog"]}\n[parameters]\n'
        '"path.id" = {dictionary = "ids", probability = 0.3}\n'
        '"path.name" = {dictionary = "names", probability = 0.3}\n'
    )
    with served(service, token_file=tmp_path / "token") as client:
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            str(client.base_url.join("/openapi.json")),
        ]
        command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", "all", "--max-examples", "25"]
        command += ["--phases", "coverage,fuzzing", "--generation-deterministic", "--request-timeout", "60"]
        command += ["--suppress-health-check", "all", "--exclude-path", "/alerts/stream"]  # it never ends
        command += ["--exclude-path", "/recordings/{name}/report"]  # each answer is a whole replay
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Tested: 10" in run.stdout


@pytest.mark.parametrize("last_id", ["", "-1", "1e9", "9" * 19, "x"])
def test_the_stream_refuses_an_id_that_it_cannot_have_sent(client, last_id):
    assert client.get("/alerts/stream", headers={"last-event-id": last_id}).status_code == 422
