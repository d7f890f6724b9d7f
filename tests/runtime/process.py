"""Run the real command, and ask it questions over HTTP."""

import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from unittest import SkipTest

FLIGHTWATCH = (sys.executable, "-m", "flightwatch")
PATIENCE_S = 60

_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, what="the condition", every_s=0.1, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(every_s)
    return result


def isolated():
    """What to put before a command, for it to have a loopback interface of its own and no other."""
    prefix = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        raise SkipTest("this user cannot make a network namespace")
    return prefix


def flightwatch(*arguments, **options):
    command = [*FLIGHTWATCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE_S, **options)


class Service:
    """A context that starts a serving command, waits for /healthz, and expects a clean stop."""

    def __init__(self, *arguments, prefix=(), **options):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 (closed on exit)
        command = [*prefix, *FLIGHTWATCH, *map(str, arguments), "--listen", "127.0.0.1:0"]
        # Under nohup the service would inherit a deaf ear to SIGHUP.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
        self.process = subprocess.Popen(command, stdout=self._log, stderr=self._log, **options)

    def __enter__(self):
        try:
            self.url = until(self._announced_url, "the service to start", every_s=0.01)
            until(self._is_healthy, "/healthz", every_s=0.01)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, kind, *exception):
        with self._log:
            if self.process.poll() is None:
                self.process.send_signal(signal.SIGTERM)
                try:
                    self.process.wait(PATIENCE_S)
                finally:
                    self.kill()
            log = self.log
        if kind is not None:
            print(log)
        else:
            assert self.process.returncode in (0, -signal.SIGKILL) and "Traceback" not in log, log

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def open(self, path):
        return _NO_PROXY.open(self.url + path, timeout=PATIENCE_S)

    def get(self, path):
        with self.open(path) as response:
            return json.load(response)

    def metric(self, name):
        with self.open("/metrics") as response:
            found = re.search(rf"^flightwatch_{re.escape(name)} (\S+)$", response.read().decode(), re.M)
        return float(found[1]) if found else None

    def alerts(self, **fields):
        return [alert for alert in self.get("/alerts")["alerts"] if fields.items() <= alert.items()]

    def alarms(self):
        return [alert for alert in self.alerts() if is_alarm(alert)]

    def problems(self):
        return self.get("/healthz")["problems"]

    def _announced_url(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"Serving on (\S+)/", self.log)
        return found and found[1]

    def _is_healthy(self):
        assert self.process.poll() is None, self.log
        try:
            return self.get("/healthz")
        except OSError:
            return False


def is_alarm(alert):
    return alert["severity"] != "info" and alert["subsystem"] != "link"
