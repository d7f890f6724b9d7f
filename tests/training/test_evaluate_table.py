import shutil

from click.testing import CliRunner

from flightwatch_models import DEMO_FLIGHT
from flightwatch_training.evaluate.__main__ import main


def test_the_table_counts_finds_misses_and_false_alarms(tmp_path):
    (tmp_path / "sitl").mkdir()
    shutil.copy(DEMO_FLIGHT, tmp_path / "sitl" / "weak.tlog")
    shutil.copy(DEMO_FLIGHT, tmp_path / "sitl" / "mislabelled.tlog")
    (tmp_path / "sitl" / "labels.csv").write_text(
        "file,fault,subsystem,onset_s\nweak.tlog,motor,propulsion,122.62\nmislabelled.tlog,none,,\n"
    )
    result = CliRunner().invoke(main, ["--data", str(tmp_path)])
    assert result.exit_code == 0, result.output
    assert "| `sitl` | 1 | 1 | 1 |" in result.output
    assert "false  sitl: mislabelled.tlog at 12" in result.output
    assert "cut at the onset: 1 of 1" in result.output
    assert "3 s after the onset: 1 of 1" in result.output
