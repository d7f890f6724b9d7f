"""Made-up flights, as CSV, of a vehicle with many channels of its own."""

import numpy as np

KINDS = ("voltage", "pressure", "speed", "heat", "fuel", "switch", "unfitted", "slow")


def channel_name(number):
    return f"{KINDS[number % len(KINDS)]}_{number}"


def signals(seed, seconds, count):
    """By name, at 10 Hz. Levels differ a little from one flight to the next."""
    rng, time = np.random.default_rng(seed), np.arange(seconds * 10) / 10

    def noise(spread, smoothing=1):
        draws = rng.normal(0, spread * smoothing**0.5, len(time) + smoothing - 1)
        return np.convolve(draws, np.ones(smoothing) / smoothing, "valid")

    demand = np.convolve(rng.uniform(0.4, 0.8, seconds // 12 + 2).repeat(120), np.ones(8) / 8, "valid")[
        : len(time)
    ]
    makers = {
        "voltage": lambda: 28 + rng.normal(0, 0.1) - 0.3 * demand + noise(0.05),
        "pressure": lambda: 3e5 + noise(4e3, 20) + noise(1e3),
        "speed": lambda: 8000 * demand + noise(30),
        "heat": lambda: np.round(rng.uniform(15, 30) + 40 * (1 - np.exp(-time / 200)) + noise(0.1, 30)),
        "fuel": lambda: np.round(rng.uniform(80, 100) - demand.cumsum() / 100, 1),
        "switch": lambda: (demand > 0.65) * 1.0,
        "unfitted": lambda: 0 * time,
        "slow": lambda: (5 + noise(0.2))[::10].repeat(10),
    }
    return {channel_name(number): makers[KINDS[number % len(KINDS)]]() for number in range(count)}


def write_csv(path, columns):
    table = np.column_stack(list(columns.values()))
    table = np.column_stack((np.arange(len(table)) / 10, table))
    np.savetxt(path, table, fmt="%.7g", delimiter=",", header=",".join(["time_s", *columns]), comments="")
    return path
