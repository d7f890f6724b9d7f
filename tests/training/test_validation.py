import json

from click.testing import CliRunner

from flightwatch_training.data.corpus import LABEL_FILES
from flightwatch_training.evaluate.__main__ import main


def test_no_flight_is_judged_by_a_bundle_that_saw_its_group(data, tmp_path):
    wanted = {"alfa": ("14-16-55", "14-41-38", "16-37-39_1", "15-52-12_3")}
    for name in LABEL_FILES:
        header, *rows = (data / name).read_text().splitlines()
        rows = [row for row in rows if any(part in row for part in wanted.get(name.partition("/")[0], ()))]
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True)
        if not rows:  # a set needs a row, and this one is neither trained on nor scored
            header, rows = "file,group,fault", ["bench.tlog,bench,unknown"]
            (path.parent / "bench.tlog").symlink_to(data / "field/tlog/fugaintegrum-px4-bench/flight.tlog")
        else:
            for row in rows:
                (path.parent / row.partition(",")[0]).symlink_to((data / name).parent / row.partition(",")[0])
        path.write_text("\n".join([header, *rows]))
    out = tmp_path / "out"
    options = ["--data", tmp_path / "data", "--out", out, "--folds=2", "--effort=0.002", "--compare"]
    result = CliRunner().invoke(main, list(map(str, options)), catch_exceptions=False)
    assert result.exit_code == 0 and "Half-Space Trees" in result.output, result.output

    recordings = json.loads((out / "report.json").read_text())["alfa"]["recordings"]
    manifests = [json.loads(path.read_text()) for path in out.glob("fold-*/manifest.json")]
    assert len(recordings) == 4 and len(manifests) == 2
    (found,) = (recording for recording in recordings if recording["found"])
    (judge,) = (manifest for manifest in manifests if manifest["name"] == found["alert"]["bundle"])
    assert len(judge["training_data"]) == 2 and not any(
        found["file"] in name for name in judge["training_data"]
    )
