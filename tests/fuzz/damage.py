"""Replay recordings that are cut or corrupted at random: `python -m tests.fuzz.damage ROUNDS PATH...`.

Each must give a result or a one-line refusal, with no other output, under a cap on memory and on time.
"""

import contextlib
import io
import random
import resource
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

from flightwatch.config import Config
from flightwatch.errors import FlightwatchError
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay
from flightwatch.sources.recordings import find_recordings

MOST_BYTES, MOST_CPU_S = 500 << 20, 20


class TooSlow(BaseException):
    """Not an Exception, which a reader might catch."""


def damaged(content, chance):
    """Cut; then bytes changed, or blocks overwritten, lost or repeated, near the start or anywhere."""
    data = bytearray(content[: chance.randrange(1, len(content) + 1)] if chance.random() < 0.7 else content)
    reach, length = chance.choice((2000, 50_000, len(data))), chance.choice((1, 1, 4, 512, 8192))
    for _ in range(chance.choice((0, 1, 10, 300)) if length < 512 else 3):
        at = chance.randrange(min(reach, len(data)) + 1)
        blocks = (chance.randbytes(length), bytes(length), b"\xff" * length, b"", data[at : at + length] * 2)
        data[at : at + length] = chance.choice(blocks[:3] if chance.random() < 0.8 else blocks)
    return data


def outcome(path, bundle):
    output = io.StringIO()
    try:
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            replay(path, bundle, Config())
    except FlightwatchError as error:
        return "refusal" if "\n" not in str(error) else f"FAILED: {error!r}"
    except (Exception, TooSlow) as error:
        return f"FAILED: {error!r}"
    return f"FAILED: printed {output.getvalue()!r}" if output.getvalue() else "result"


def too_slow(*_):
    raise TooSlow


def main():
    rounds, *paths = sys.argv[1:]
    bundle, folder = load_bundle(None), Path(tempfile.mkdtemp(prefix="flightwatch-damage-"))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, too_slow)
    counts = Counter()
    for found in find_recordings(map(Path, paths)):
        original = max(found.iterdir(), key=lambda file: file.stat().st_size) if found.is_dir() else found
        for seed in range(int(rounds)):
            path = folder / f"{seed}-{original.name}"
            path.write_bytes(damaged(original.read_bytes(), random.Random(path.name)))
            signal.setitimer(signal.ITIMER_PROF, MOST_CPU_S)
            word, _, cause = outcome(path, bundle).partition(": ")
            counts[word] += 1
            if cause:
                print(path, cause, flush=True)
            else:
                path.unlink()
    print(dict(counts))
    return "FAILED" in counts


if __name__ == "__main__":
    sys.exit(main())
