import bz2
import gzip
import io
import lzma
import zipfile

from flightwatch.sources.compression import zstd


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "bz2": bz2.compress,
    "zst": zstd.compress,
    "zip": lambda data: zipped({"day 1/log": data, "notes.txt": b"windy"}),
}
