"""The trials as the rows of a Markdown table."""

import statistics
from collections.abc import Callable, Iterator, Sequence

from flightwatch.evaluation.scoring import FlightScore, summarize
from flightwatch_training.evaluate.trials import AS_FLOWN, GAP, GAP_S, LATE_S, LATE_START, SETTINGS, Trial

FRESH = "fresh"
_STRONG_FIELD_T = 100e-6
_ROWS: tuple[tuple[str, str, Callable[[Trial], bool]], ...] = (
    ("alfa/blind", "", lambda trial: True),
    ("alfa/blind", "engines", lambda trial: trial.label.fault == "engine"),
    ("field", "", lambda trial: True),
    ("field", "stopped rotors", lambda trial: trial.label.fault == "motor_failure"),
    ("field", "GPS faults", lambda trial: trial.label.subsystems == ("gps",)),
    ("field", "crashes", lambda trial: trial.label.by_s is not None),
    ("long", "", lambda trial: True),
    *(
        ("hard", name.replace("_", " "), lambda trial, name=name: trial.label.columns["set"] == name)
        for name in ("manoeuvres", "slow", "many_motors", "from_take_off", "vtol", "helicopter")
    ),
    ("px4", "", lambda trial: True),
    ("sitl", "", lambda trial: True),
    (FRESH, "", lambda trial: True),
)


def table(trials: Sequence[Trial]) -> Iterator[str]:
    yield "| flights | faults | found | named | median delay | false alarms |"
    yield "| --- | --- | --- | --- | --- | --- |"
    for flight_set, part, belongs in _ROWS:
        if scores := [trial.flown for trial in trials if trial.flight_set == flight_set and belongs(trial)]:
            yield _row(f"`{flight_set}`, {part}" if part else f"`{flight_set}`", scores)
    pooled = [trial for trial in trials if trial.flight_set != FRESH]
    for way in (AS_FLOWN, *SETTINGS):
        if scores := [trial.scores[way] for trial in pooled if way in trial.scores]:
            yield _row("pooled" if way == AS_FLOWN else f"pooled, {way}", scores)


def remarks(trials: Sequence[Trial]) -> Iterator[str]:
    sitl = [trial for trial in trials if trial.flight_set == "sitl"]
    if noticed := [trial for trial in sitl if trial.label.autopilot_delay_s is not None]:
        ours = statistics.median(_delay_s(trial.flown) for trial in noticed)
        theirs = statistics.median(trial.label.autopilot_delay_s or 0.0 for trial in noticed)
        yield f"sitl, the {len(noticed)} that the autopilot notices: {ours:.2f} s, against its {theirs:.2f} s"
    found = [trial for trial in sitl if GAP in trial.scores]
    yield _count(
        f"sitl, found again with {GAP_S:g} s cut at the onset",
        [t.scores[GAP].finder is not None for t in found],
    )
    yield _count(
        f"sitl, found again with the log starting {LATE_S:g} s after the onset",
        [trial.scores[LATE_START].finder is not None for trial in found],
    )
    yield _count(
        "sitl, the alert is still open while the fault lasts", [_stays_open(trial) for trial in found]
    )
    motors = [t for t in trials if t.label.columns.get("set") in ("many_motors", "vtol") and _motor_of(t)]
    yield _count("hard, the right motor", [_names_motor(trial) for trial in motors])
    strong = [
        trial for trial in trials if trial.flight_set == "alfa/blind" and trial.field_t > _STRONG_FIELD_T
    ]
    yield _count(
        "alfa/blind, a compass alarm where the median field is over 100 uT",
        [any(alarm.subsystem == "compass" for alarm in trial.alarms) for trial in strong],
    )
    landings = [trial for trial in trials if trial.label.fault == "hard_landing"]
    yield _count(
        "hard landings announced 0.5 s or more before touchdown", [_is_announced(t) for t in landings]
    )


def mistakes(trials: Sequence[Trial]) -> Iterator[str]:
    for trial in trials:
        label, flown = trial.label, trial.flown
        name = f"{trial.flight_set}: {label.columns['file']}"
        for alarm in flown.false_alarms:
            yield f"false  {name} at {alarm.raised_s:.1f} s, by {alarm.raised_by}, scoring {alarm.score:g}"
        if label.is_faulty and flown.finder is None:
            yield f"missed {name}: {label.fault} {label.columns.get('magnitude', '')}"
        elif flown.finder is not None and label.subsystems and not flown.is_named:
            yield f"wrong  {name}: {label.fault} named {flown.finder.subsystem}, by {flown.finder.raised_by}"


def _row(name: str, scores: Sequence[FlightScore]) -> str:
    figures = summarize(scores)
    delay = "" if figures.median_delay_s is None else f"{figures.median_delay_s:.2f} s"
    named = figures.named if any(each.label.subsystems for each in scores) else ""
    false = f"{figures.false_alarms} in {figures.healthy_hours:.2f} h" if figures.healthy_hours else ""
    return f"| {name} | {figures.faults} | {figures.found} | {named} | {delay} | {false} |"


def _count(what: str, outcomes: Sequence[bool]) -> str:
    return f"{what}: {sum(outcomes)} of {len(outcomes)}"


def _delay_s(score: FlightScore) -> float:
    return float("inf") if score.delay_s is None else score.delay_s


def _stays_open(trial: Trial) -> bool:
    """A simulated fault lasts until the file ends."""
    finder, impact_s = trial.flown.finder, trial.label.impact_s
    return finder is not None and (
        finder.ended_s is None or (impact_s is not None and finder.ended_s >= impact_s)
    )


def _motor_of(trial: Trial) -> str:
    part = trial.label.columns.get("part", "")
    return part if part.startswith("motor ") else ""


def _names_motor(trial: Trial) -> bool:
    finder = trial.flown.finder
    return finder is not None and finder.message.lower().startswith(f"{_motor_of(trial)} ")


def _is_announced(trial: Trial) -> bool:
    finder, touchdown_s = trial.flown.finder, trial.label.onset_s or 0.0
    return finder is not None and finder.kind == "hard_landing" and finder.raised_s <= touchdown_s - 0.5
