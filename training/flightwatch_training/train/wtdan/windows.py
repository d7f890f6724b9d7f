"""Labelled windows: healthy signals, cut at random, with a fault injected into four in five."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from flightwatch.inference.classifier import KINDS, Kind
from flightwatch.inference.fault_features import WINDOW, fault_features
from flightwatch_training.data.injection import (
    NOMINAL_RATE_HZ,
    SIZES,
    Fault,
    FaultKind,
    draw_fault,
    draw_size,
    inject,
    log_uniform,
    unit_of,
)
from flightwatch_training.data.signals import Signal, is_usable
from flightwatch_training.train.wtdan.synthetic import hold, synthetic_signal, vary

SYNTHETIC_SHARE = 0.4
RATES_HZ = (1.0, 300.0)
DURATIONS_S = (1.0, 30.0)
"""The same for every kind, so that a fault's length does not give its kind away."""
SHORTEST = {"constant": 6, "drift": 8, "instant": 1, "bias": 4}
"""In samples. Fewer would look like a late reading or a spike."""
WARM_UP_S = 8.0
"""The engine asks nothing sooner, so a partly filled window comes from a slow sensor."""


@dataclass(frozen=True)
class Window:
    samples: Signal
    kind: Kind
    size: float = 0.0


Cut = Callable[[Signal, float, Kind, np.random.Generator], Window]
"""Makes a window of a kind from a healthy signal and its unit."""
Encode = Callable[[Signal], NDArray[np.float32]]


def finished_fault(signal: Signal, unit: float, kind: Kind, rng: np.random.Generator) -> Window:
    """The paper's setting: a full window where the signal has one, and a fault that lies wholly inside it."""
    healthy = _crop(signal, WINDOW, rng)
    if kind == "normal":
        return Window(healthy, kind)
    fault = draw_fault(kind, len(healthy), rng)
    return Window(inject(healthy, fault, unit), kind, fault.size)


def live_fault(signal: Signal, unit: float, kind: Kind, rng: np.random.Generator) -> Window:
    """What the engine asks about: any length, rate and size, and a fault that is recent or still running."""
    if rng.random() < 0.1:
        return finished_fault(signal, unit, kind, rng)
    length = WINDOW if rng.random() < 0.35 else round(log_uniform(rng, 24, WINDOW))
    repeats = log_uniform(rng, 1.5, 10) if length > 240 and rng.random() < 0.25 else 1.0
    samples = _crop(signal, int(length / repeats), rng)
    if rng.random() < 0.15:
        samples = _after_take_off(samples, rng)
    size = 0.0
    if kind != "normal":
        fault = _recent_fault(kind, samples, unit, rng)
        samples, size = _as_flown(samples, fault, unit, rng), fault.size
    return Window(samples[(np.arange(int(len(samples) * repeats)) / repeats).astype(int)], kind, size)


def _as_flown(samples: Signal, fault: Fault, unit: float, rng: np.random.Generator) -> Signal:
    """The fault as a vehicle's filters and its autopilot would leave it."""
    if fault.kind == "instant" and rng.random() < 0.2:  # a sensor that spikes once often does so again
        for start in rng.integers(fault.start, size=rng.integers(1, 6)):
            samples = inject(samples, replace(fault, start=int(start), size=fault.size * rng.normal()), unit)
    unseen = max(0, -fault.start)
    padded = np.concatenate((np.full(unseen, samples[0]), samples))
    faulty = inject(padded, replace(fault, start=fault.start + unseen), unit)[unseen:]
    if fault.kind not in ("drift", "bias"):
        return faulty
    error = faulty - samples
    if abs(fault.size) > 2 * SIZES[0] and rng.random() < 0.3:  # the driver averages a few readings
        error = np.convolve(error, rng.dirichlet(np.ones(rng.integers(2, 4))))[: len(error)]
    if fault.kind == "bias" and rng.random() < 0.3:
        error = _flown_out(error, rng)
    if rng.random() < 0.7:  # a real fault does not make held readings move
        return hold(samples + error, np.diff(samples, prepend=np.nan) != 0)
    return samples + error


def _flown_out(error: Signal, rng: np.random.Generator) -> Signal:
    """The autopilot believes the sensor, and moves the vehicle until the reading is back where it was."""
    lag = log_uniform(rng, 4, 200)
    memory = np.exp(-np.arange(min(len(error), 6 * lag)) / lag) * -np.expm1(-1 / lag)
    return error - np.convolve(error, np.r_[0, memory])[: len(error)]


def _after_take_off(samples: Signal, rng: np.random.Generator) -> Signal:
    """The older part is as quiet as a sensor on the ground."""
    take_off = int(rng.integers(int(0.85 * len(samples))))
    spooled_up = np.clip((np.arange(len(samples)) - take_off) / log_uniform(rng, 2, 100), 0, 1)
    strength = np.maximum(spooled_up, log_uniform(rng, 0.005, 0.3))
    quietened: Signal = (samples - samples[take_off]) * strength
    return quietened


def _draw_rate_hz(samples: Signal, unit: float, rng: np.random.Generator) -> float:
    """The network is not told the rate. Where vibration drowns the motion, it is mostly a high one."""
    if len(samples) == WINDOW and samples.std() < 2 * unit and rng.random() < 0.6:
        return log_uniform(rng, 80, RATES_HZ[1])
    rate_hz = NOMINAL_RATE_HZ if rng.random() < 0.3 else log_uniform(rng, *RATES_HZ)
    return rate_hz if len(samples) == WINDOW else min(rate_hz, len(samples) / WARM_UP_S)


def _recent_fault(kind: FaultKind, samples: Signal, unit: float, rng: np.random.Generator) -> Fault:
    """At a high rate it may start before the window, but some of it always shows."""
    rate_hz, room = _draw_rate_hz(samples, unit, rng), len(samples) - 8
    size = draw_size(kind, rng, SIZES if rng.random() < 0.7 else (SIZES[1], 1000.0))
    shortest = SHORTEST[kind]
    if kind == "constant":  # it must outlast the holds of the healthy signal
        moves = np.flatnonzero(np.diff(samples, prepend=np.nan, append=np.nan))
        shortest = min(room - 2, shortest + 2 * int(np.diff(moves).max() - 1))
    length = 1 if kind == "instant" else max(shortest, round(rate_hz * log_uniform(rng, *DURATIONS_S)))
    if len(samples) < WINDOW:
        length = min(length, room - 2)
    # A drift that is still running is no different from a manoeuvre until it has outgrown them.
    shows = abs(size) * unit * min(1.0, room / length) / (2 * np.ptp(samples) + SIZES[0] * unit)
    if kind == "instant" or rng.random() < 0.3 or (kind == "drift" and shows < 1):
        room_after = room - (length if len(samples) < WINDOW else 40)
        since_end = int(log_uniform(rng, 1, min(room_after, 13 * rate_hz) + 1))
        age = length + since_end - (kind == "instant")
    elif kind == "drift":
        age = round(length * rng.uniform(1 / shows, 1))
    else:
        length *= 1 if rng.random() < 0.5 else 10  # a real fault may never end
        oldest, youngest = min(length, room), shortest if kind == "constant" else 2
        age = round(
            rng.uniform(youngest, oldest) if rng.random() < 0.5 else log_uniform(rng, youngest, oldest)
        )
    return Fault(kind, len(samples) - age, length, size)


def draw_windows(
    signals: Sequence[Signal], count: int, cut: Cut, rng: np.random.Generator
) -> Iterator[Window]:
    """As many of each kind, from the signals as they are."""
    return _windows(lambda: signals[int(rng.integers(len(signals)))], count, cut, rng)


def draw_varied_windows(
    signals: Sequence[Signal],
    count: int,
    cut: Cut,
    rng: np.random.Generator,
    synthetic_share: float = SYNTHETIC_SHARE,
) -> Iterator[Window]:
    """As many of each kind, from variations on the signals and on synthetic ones."""

    def next_signal() -> Signal:
        while True:
            real = signals and rng.random() > synthetic_share
            varied = vary(signals[int(rng.integers(len(signals)))] if real else synthetic_signal(rng), rng)
            if is_usable(varied):
                return varied

    return _windows(next_signal, count, cut, rng)


def to_tensors(
    windows: Iterable[Window], encode: Encode = fault_features, device: str = "cpu"
) -> tuple[torch.Tensor, torch.Tensor]:
    """A network's inputs, in half precision to halve their memory, and their labels."""
    inputs, labels = zip(
        *((encode(window.samples).astype(np.float16), KINDS.index(window.kind)) for window in windows),
        strict=True,
    )
    return torch.from_numpy(np.stack(inputs)).to(device), torch.tensor(labels, device=device)


def _windows(
    next_signal: Callable[[], Signal], count: int, cut: Cut, rng: np.random.Generator
) -> Iterator[Window]:
    for _ in range(count // len(KINDS)):
        signal = next_signal()
        unit = unit_of(signal)
        for kind in KINDS:
            yield cut(signal, unit, kind, rng)


def _crop(signal: Signal, length: int, rng: np.random.Generator) -> Signal:
    start = rng.integers(max(len(signal) - length, 0) + 1)
    return signal[start : start + length]
