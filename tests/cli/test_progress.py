import io

import pytest

from flightwatch.cli.progress import progress


@pytest.mark.parametrize(
    ("is_terminal", "quiet_s", "shows"), [(True, 0, True), (False, 0, False), (True, 60, False)]
)
def test_only_long_work_on_a_terminal_shows(monkeypatch, is_terminal, quiet_s, shows):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr("flightwatch.cli.progress._QUIET_S", quiet_s)
    with progress("a\x1b.tlog") as show:
        show(0.5)
    assert stderr.getvalue() == "\r\x1b[Ka?.tlog [##########          ]  50%\r\x1b[K" * shows
