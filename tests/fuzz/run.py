"""Fuzz one of our parsers with atheris: `python -m tests.fuzz.run PARSER [-max_total_time=600]`.

Any input must give well-formed samples or a SourceError. The corpus starts from the tests' own small files.
"""

import importlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["flightwatch.sources"]):
    from fastcrc.crc16 import mcrf4xx

    from flightwatch.errors import SourceError
    from flightwatch.sources.mavlink.frames import MESSAGES
    from flightwatch.sources.mavlink.translate import WANTED

    for reader in (
        "px4.ulog",
        "dataflash.binary",
        "dataflash.text",
        "ros.bags",
        "table.reader",
        "recordings",
    ):
        importlib.import_module(f"flightwatch.sources.{reader}")

from tests.sources.reading import check_shape, samples_of
from tests.sources.writers import WRITERS
from tests.sources.writers.packing import PACKERS

SEEDS = {
    "mavlink": ["tlog-ardupilot", "tlog-px4"],
    "ulog": ["ulog"],
    "dataflash": ["dataflash", "dataflash-text"],
    "bags": ["ros1-mavros", "ros1-mavlink", "mcap-px4", "db3-ap-dds"],
    "packed": ["csv", "dataflash"],
    "csv": ["csv"],
}
_WANTED = [MESSAGES[name] for name in WANTED]


def with_sound_checksums(data):
    """A tlog with payloads from `data`, since random bytes seldom get past a checksum."""
    records, at = [], 0
    while at + 2 < len(data):
        message, payload = _WANTED[data[at] % len(_WANTED)], data[at + 2 : at + 2 + data[at + 1] % 64]
        body = bytes([len(payload), 0, 0, 0, 1, 1]) + message.id.to_bytes(3, "little") + payload
        checksum = mcrf4xx(body + bytes([message.crc_extra])).to_bytes(2, "little")
        records.append((10**15 + at).to_bytes(8, "big") + b"\xfd" + body + checksum)
        at += 2 + len(payload)
    return b"".join(records)


def main():
    parser, *flags = sys.argv[1:]
    folder = Path(tempfile.mkdtemp(prefix="flightwatch-fuzz-"))
    corpus, path = folder / "corpus", folder / "input"
    corpus.mkdir()
    for name in SEEDS[parser]:
        WRITERS[name](corpus / name, 0.06)
        for suffix, pack in PACKERS.items() if parser == "packed" else ():
            (corpus / f"{name}.{suffix}").write_bytes(pack((corpus / name).read_bytes()))
    if (
        parser == "mavlink"
    ):  # for `with_sound_checksums`: a VTOL of each make, so that all handlers are reached
        for make in (3, 12):
            (corpus / f"vtol{make}").write_bytes(
                bytes([0, 9, 19, 0, 0, 0, 20, make, 128, 4, 3]) + bytes(range(256))
            )

    def read(data):
        for content in [data, with_sound_checksums(data)] if parser == "mavlink" else [data]:
            path.write_bytes(content)
            try:
                samples = samples_of(path)
            except SourceError:
                continue
            for sample in samples:
                check_shape(sample)

    limits = ["-max_total_time=600", "-timeout=20", "-rss_limit_mb=1000", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], str(corpus), *limits, *flags], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
