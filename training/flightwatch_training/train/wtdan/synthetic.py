"""Healthy signals of sensors that no flight recorded, so that the source domain is wider than its flights."""

import numpy as np
from numpy.typing import NDArray

from flightwatch_training.data.injection import log_uniform
from flightwatch_training.data.signals import Signal

LENGTH = 2048
_FREQUENCIES = np.fft.rfftfreq(LENGTH)


def synthetic_signal(rng: np.random.Generator) -> Signal:
    """Gusty motion, manoeuvres, vibration and noise, in any proportion. Some are nearly all vibration."""
    motion = _respond(rng.normal(size=LENGTH) * _gusts(rng), log_uniform(rng, 0.003, 0.3), rng)
    commands = rng.laplace(size=LENGTH) * (rng.random(LENGTH) < log_uniform(rng, 0.003, 0.05))
    manoeuvres = _respond(commands, log_uniform(rng, 0.004, 0.25), rng)
    noise = rng.standard_t(log_uniform(rng, 4, 60), size=LENGTH)
    if rng.random() < 0.3:
        pitch = rng.uniform(0.02, 0.5) + 0.02 * _wander(rng, 0.005)
        noise += log_uniform(rng, 0.3, 5) * np.sin(2 * np.pi * pitch.cumsum())
    noise *= _gusts(rng)
    parts = (
        (motion, log_uniform(rng, 0.1, 3)),
        (manoeuvres, log_uniform(rng, 0.03, 2)),
        (noise, log_uniform(rng, 0.05, 5)),
    )
    signal: Signal = np.sum([share * part / (np.diff(part).std() + 1e-12) for part, share in parts], axis=0)
    if rng.random() < 0.25:
        signal = noise / noise.std() + log_uniform(rng, 0.1, 3) * _wander(rng, log_uniform(rng, 0.001, 0.03))
    return signal


def vary(signal: Signal, rng: np.random.Generator) -> Signal:
    """The signal as another sensor or link might give it: slower, backwards, smoother, noisier or coarser."""
    stride = int(rng.choice([1, 1, 1, 2, 3, 5]))
    if len(signal) >= 200 * stride:
        signal = signal[rng.integers(stride) :: stride]
    if rng.random() < 0.3:
        signal = signal[::-1]
    if rng.random() < 0.25:
        memory = log_uniform(rng, 1, 30)
        signal = np.convolve(signal - signal[0], np.exp(-np.arange(5 * memory) / memory))[: len(signal)]
    if rng.random() < 0.4:  # calm and rough air
        signal = (signal - signal.mean()) * np.resize(_gusts(rng), len(signal))
    unit = np.diff(signal).std()
    if rng.random() < 0.3:
        noise = rng.normal(size=len(signal)) * np.resize(_gusts(rng), len(signal))
        signal = signal + unit * log_uniform(rng, 0.1, 2) * noise
    if rng.random() < 0.2:
        resolution = unit * log_uniform(rng, 0.05, 1.2)
        signal = np.round(signal / resolution) * resolution
    if rng.random() < 0.1:  # the link repeats a reading until the sensor has a new one
        period = log_uniform(rng, 1.02, 6)
        signal = signal[(np.arange(len(signal)) // period * period).astype(int)]
    if rng.random() < 0.2:  # a reading that is late now and then
        fresh = rng.random(len(signal)) > log_uniform(rng, 0.003, 0.15)
        signal = hold(signal, fresh)
    if rng.random() < 0.2:  # lost packets
        signal = signal[rng.random(len(signal)) > log_uniform(rng, 0.003, 0.2)]
    return signal


def hold(signal: Signal, fresh: NDArray[np.bool_]) -> Signal:
    """Each sample that is not fresh repeats the last one that was."""
    return signal[np.maximum.accumulate(np.arange(len(signal)) * fresh)]


def _respond(drive: Signal, frequency: float, rng: np.random.Generator) -> Signal:
    """Through a damped second-order system, as an airframe answers to gusts and commands."""
    s = 1j * _FREQUENCIES / frequency
    return np.fft.irfft(np.fft.rfft(drive) / (1 + 2 * log_uniform(rng, 0.2, 3) * s + s * s))


def _wander(rng: np.random.Generator, frequency: float) -> Signal:
    wander = _respond(rng.normal(size=LENGTH), frequency, rng)
    wander -= wander.mean()
    return wander / float(wander.std())


def _gusts(rng: np.random.Generator) -> Signal:
    """A strength that comes and goes."""
    strength: Signal = np.exp(rng.uniform(0, 0.7) * _wander(rng, log_uniform(rng, 0.002, 0.05)))
    return strength
