"""The simulators' own sensor faults, which our injector did not make: does replay name their kind?"""

from collections.abc import Sequence

from flightwatch.alerts.alert import Alert
from flightwatch.config import Config
from flightwatch.evaluation.labels import Label, read_labels
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay
from flightwatch_training.experiments.runner import Run, markdown_table
from flightwatch_training.train.wtdan.flights import SIMULATED_SETS

SENSORS = ("accel", "gyro", "mag", "baro", "airspeed")
KIND_BY_LAST_WORD = {
    "bias": "bias",
    "offset": "bias",
    "glitch": "bias",
    "stuck": "constant",
    "freeze": "constant",
    "drift": "drift",
    "ramp": "drift",
}
EARLY_S = 0.5


def report(run: Run) -> str:
    bundle = load_bundle(run.bundle)
    labels = [label for name in SIMULATED_SETS for label in read_labels(run.data / name / "labels.csv")]
    labels = [label for label in labels if true_kind(label)][: 1 if run.quick else None]
    said = [
        said_kind(label, [alert for each in replay(label.path, bundle, Config()) for alert in each.alerts])
        for label in labels
    ]
    rows = []
    for kind in (*dict.fromkeys(KIND_BY_LAST_WORD.values()), "all"):
        pairs = [(true_kind(label), word) for label, word in zip(labels, said, strict=True)]
        pairs = [(truth, word) for truth, word in pairs if kind in (truth, "all")]
        alerted = [truth == word for truth, word in pairs if word]
        rows.append([kind, len(pairs), len(alerted), sum(alerted)])
    wrong = [
        [label.path.relative_to(run.data), label.fault, word or "no alert"]
        for label, word in zip(labels, said, strict=True)
        if word != true_kind(label)
    ]
    tables = (["kind", "faults", "alerted", "right kind"], rows), (["file", "fault", "said"], wrong)
    return "\n\n".join(markdown_table(*table) for table in tables)


def true_kind(label: Label) -> str | None:
    """None unless the label, such as `gyro_bias_ramp`, is of a sensor whose faults WTDAN names."""
    words = label.fault.split("_")
    return KIND_BY_LAST_WORD.get(words[-1]) if words[0] in SENSORS else None


def said_kind(label: Label, alerts: Sequence[Alert]) -> str | None:
    """The final kind of the first alert on the faulty sensor's subsystem, if there is one."""
    earliest_s = (label.onset_s or 0.0) - EARLY_S
    own = [alert for alert in alerts if alert.subsystem in label.subsystems and alert.raised_s >= earliest_s]
    return min(own, key=lambda alert: alert.raised_s).kind if own else None
