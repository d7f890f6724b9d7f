import pytest

from flightwatch_training.experiments.runner import Run


def test_a_run_resumes_from_finished_work_only(tmp_path):
    def interrupted():
        raise KeyboardInterrupt

    assert Run(tmp_path, tmp_path).cached("a/b", lambda: [1]) == [1]
    with pytest.raises(KeyboardInterrupt):
        Run(tmp_path, tmp_path).cached("c", interrupted)
    resumed = Run(tmp_path, tmp_path)
    assert resumed.cached("a/b", interrupted) == [1]
    assert resumed.cached("c", lambda: 2) == 2
