import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import flightwatch_models
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import read_labels

DEMO = next(Path(flightwatch_models.__file__).parent.glob("demo/*.tlog"))
HEADER = "file,group,fault,subsystem,onset_s,airborne_s\n"


def evaluate(*arguments):
    command = [sys.executable, "-m", "flightwatch", "evaluate", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def labels(folder, text, encoding="utf-8"):
    (folder / "labels.csv").write_text(text, encoding=encoding)
    return folder / "labels.csv"


def test_figures_as_json_and_as_a_table(tmp_path):
    shutil.copy(DEMO, tmp_path / "a.tlog")
    path = labels(
        tmp_path, HEADER + "a.tlog,a,motor,propulsion,122.62,150\na.tlog,a,none,,,3600\n", "utf-8-sig"
    )
    report = json.loads(evaluate(path, "--json").stdout)
    overall = report["overall"]
    assert (overall["found"], overall["named"], overall["false_alarms"]) == (1, 1, 1)
    assert 0 < report["by_fault"]["motor"]["median_delay_s"] < 1
    assert report["watched_s"]["propulsion"] > 270 and report["watched_s"]["airspeed"] == 0
    assert "False alarm: a.tlog" in evaluate(path).stdout


def test_a_missing_recording_gives_one_line_and_no_figures(tmp_path):
    result = evaluate(labels(tmp_path, HEADER + "gone.tlog,a,none,,,10\n"))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (
        2,
        "",
        1,
    ) and "gone.tlog" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column 'file'"),
        ("file,fault,onset\na,motor,5\n", "'onset' and none named 'onset_s'"),
        ("file,fault,Impact time\na,motor,5\n", "none named 'impact_s'"),
        ("file,fault,subsytem\na,motor,imu\n", "none named 'subsystem'"),
        ("file,fault,onset_s,Onset (s)\na,motor,5,6\n", "two columns named 'onset_s'"),
        (HEADER + "a,a,none,,,-5\n", "airborne_s is '-5'"),
        (HEADER, "lists no recording"),
        (HEADER + "a,a,motor,engine,1,2\n", "'engine' is not one of"),
        ("file,fault,ignore\na,none,yes\n", "ignore 'yes' is not one of"),
        (HEADER + 'a,a,motor,imu,"1,5",2\n', "line 2: onset_s"),
        (HEADER + "a,a,motor,imu,1,5,2\n", "more cells"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, text, cause):
    with pytest.raises(FlightwatchError, match=cause):
        read_labels(labels(tmp_path, text))


@pytest.mark.parametrize("separator", ",;\t")
def test_labels_as_a_spreadsheet_saves_them(tmp_path, separator):
    text = "File,Fault,Onset (s),Airborne s,Notes,,\na.tlog,motor,12.5,90,windy,,\n"
    (label,) = read_labels(labels(tmp_path, text.replace(",", separator)))
    assert (label.path.name, label.fault, label.onset_s, label.airborne_s) == ("a.tlog", "motor", 12.5, 90)
