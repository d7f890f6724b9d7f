"""Build a bundle for one airframe from a few unlabelled flights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from flightwatch.cli.progress import progress
from flightwatch.config import Config
from flightwatch.decision.rules import RULES
from flightwatch.errors import FlightwatchError, SourceError
from flightwatch.inference.bundle import AUTOENCODER_FILE, CLASSIFIER_FILE, Bundle, load_bundle
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.tracks import GRID_RATE_HZ
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.data.corpus import PRECURSOR_S
from flightwatch_training.data.flights import Recorded, healthy_signals, healthy_stretches, record
from flightwatch_training.data.stretches import Stretch
from flightwatch_training.train.autoencoder.thresholds import above, highest, peaks_of
from flightwatch_training.train.autoencoder.trainer import score_stretch
from flightwatch_training.train.autoencoder.tuning import TUNING_STEPS, tune_autoencoder
from flightwatch_training.train.bundles.screening import Doubt, first_alarm, odd_custom_channels
from flightwatch_training.train.bundles.storing import check_destination, store_bundle
from flightwatch_training.train.calibration import fit_thresholds, healthy_peaks
from flightwatch_training.train.wtdan.trainer import ADAPTATION_STEPS, adapt_classifier

LEAST_S = 60
ADVISED_S = 600
ADVISED_FLIGHTS = 3


@dataclass(frozen=True)
class Summary:
    name: str
    flights: int
    airborne_s: float
    custom_channels: list[str]
    unreadable: int
    """How many of the recordings could not be read."""


@dataclass
class _Entry:
    path: Path
    flight: Recorded
    doubt: Doubt | None = None


def train_for_airframe(
    recordings: Sequence[Path],
    folder: Path,
    config: Config,
    say: Callable[[str], None],
    *,
    seed: int = 0,
    effort: float = 1.0,
    trust: bool = False,
) -> Summary:
    """`say` is given a line for each thing that the user should know. With `trust`, no flight is doubted."""
    check_destination(folder)
    shipped, network = load_bundle(), (DEFAULT_BUNDLE / AUTOENCODER_FILE).read_bytes()
    default = shipped.manifest
    entries, unreadable = _read(recordings, config, shipped, say)
    if not trust:
        _screen(entries, network, say)
    flights = [entry.flight for entry in entries if entry.flight.healthy_stretches]
    stretches = healthy_stretches(flights)
    airborne_s = sum(map(len, stretches)) / GRID_RATE_HZ
    _judge_amount(len(stretches), airborne_s, say)

    with progress("Tuning the autoencoder") as report:
        steps = max(1, round(effort * TUNING_STEPS))
        tuned, own_thresholds = tune_autoencoder(network, _in_parts(stretches), seed, steps, report)
    with progress("Adapting WTDAN") as report:
        classifier = (DEFAULT_BUNDLE / CLASSIFIER_FILE).read_bytes()
        steps = max(1, round(effort * ADAPTATION_STEPS))
        classifier = adapt_classifier(classifier, healthy_signals(flights), seed, steps, report)
    assert shipped.autoencoder is not None
    evidence = highest(peaks_of(score_stretch(shipped.autoencoder, stretch)) for stretch in stretches)
    peaks = [healthy_peaks(flight.history, flight.healthy_until_s) for flight in flights]
    # A few flights can show that a threshold is too low for this airframe, but never that it is too high.
    floors = {rule.name: 1.0 for rule in RULES if rule.pace_s} | default.thresholds
    manifest = replace(
        default,
        name="trained",
        seed=seed,
        training_data=[entry.path.name for entry in entries if entry.flight.healthy_stretches],
        channels=tuned.channels,
        scaling=tuned.scaling,
        window_thresholds=highest((default.window_thresholds, above(evidence), own_thresholds)),
        thresholds=highest((floors, fit_thresholds(peaks, airborne_s))),
    )
    name = store_bundle(folder, manifest, tuned.onnx, classifier)
    for missing in sorted({field.stream for field in config.custom_fields} - set(tuned.channels)):
        say(f"{missing} is in the config file but in none of the flights, so it was not learned")
    return Summary(name, len(stretches), airborne_s, tuned.channels, unreadable)


def _read(
    recordings: Sequence[Path], config: Config, shipped: Bundle, say: Callable[[str], None]
) -> tuple[list[_Entry], int]:
    entries, unreadable = [], 0
    first_seen: dict[bytes, Path] = {}
    for path in recordings:
        try:
            with progress(f"Reading {path}") as report:
                flights = record(read_recording(path, config, report), config, shipped)
        except SourceError as error:
            if len(recordings) == 1:
                raise
            say(str(error))
            unreadable += 1
            continue
        flown = [_Entry(path, flight) for flight in flights if flight.stretches]
        if not flown and len(recordings) > 1:
            say(f"{path} holds no time in the air, and is left out")
        for entry in flown:
            # A copy would vouch for its twin, and the thresholds would come out too low.
            start = entry.flight.stretches[0].values[:, :600].tobytes()
            if start in first_seen:
                say(f"{path} is the same flight as {first_seen[start]}, and is left out")
            else:
                first_seen[start] = path
                entries.append(entry)
    if {"multirotor", "plane"} <= {entry.flight.airframe for entry in entries}:
        raise FlightwatchError("these flights are of a multirotor and of a plane: train a bundle for each")
    return entries, unreadable


def _screen(entries: list[_Entry], network: bytes, say: Callable[[str], None]) -> None:
    """Cut each flight short of its first doubt. Some faults show only beside the other flights."""

    def cut(entry: _Entry, doubt: Doubt | None) -> None:
        if doubt and (entry.doubt is None or doubt.onset_s < entry.doubt.onset_s):
            entry.flight = replace(entry.flight, healthy_until_s=doubt.onset_s - PRECURSOR_S)
            entry.doubt = doubt

    for entry in entries:
        cut(entry, first_alarm(entry.flight))
    for place, doubt in odd_custom_channels([entry.flight for entry in entries], network):
        cut(entries[place], doubt)
    for entry in entries:
        if entry.doubt:
            fate = "Only the time before that is used" if entry.flight.healthy_stretches else "It is left out"
            say(
                f"{entry.path} looks faulty from {entry.doubt.onset_s:.1f} s ({entry.doubt.reason}). {fate}; "
                "if it was healthy, pass --trust"
            )


def _judge_amount(flights: int, airborne_s: float, say: Callable[[str], None]) -> None:
    if airborne_s < LEAST_S:
        raise FlightwatchError(
            f"too little data: training needs {LEAST_S} s of healthy time in the air, "
            f"and found {airborne_s:.0f} s"
        )
    if flights < ADVISED_FLIGHTS or airborne_s < ADVISED_S:
        say(
            f"little data ({airborne_s / 60:.1f} minutes in the air, flights: {flights}): "
            "the bundle may mistake an ordinary flight for a fault. "
            f"{ADVISED_FLIGHTS} flights and {ADVISED_S // 60} minutes are advised"
        )


def _in_parts(stretches: list[Stretch]) -> list[Stretch]:
    """Something must be left out of each fit. With one flight, that is half of it."""
    if len(stretches) > 1:
        return stretches
    middle = len(stretches[0]) // 2
    return [stretches[0][:middle], stretches[0][middle:]]
