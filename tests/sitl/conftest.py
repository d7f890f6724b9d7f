"""The simulators listen on every interface, so each test runs again in a network namespace of its own."""

import os
import subprocess
import sys

import pytest

from tests.runtime.process import isolated

_INSIDE = "FLIGHTWATCH_IN_NAMESPACE"


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if os.environ.get(_INSIDE):
        return None
    pytest_again = [sys.executable, "-m", "pytest", "-q", "-s", "--tb=short", pyfuncitem.nodeid]
    result = subprocess.run(
        [*isolated(), *pytest_again, f"--basetemp={pyfuncitem.funcargs['tmp_path']}"],
        env=os.environ | {_INSIDE: "1"},
        cwd=pyfuncitem.config.rootpath,
        capture_output=True,
        text=True,
    )
    print(result.stdout, result.stderr)
    if result.returncode or "1 passed" not in result.stdout:
        pytest.fail("it failed in its namespace", pytrace=False)
    return True
