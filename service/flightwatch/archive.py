"""Replay many recordings: here, in a pool of processes, or on a Dask cluster. All three run `replay_file`."""

import errno
import gc
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from flightwatch.config import Config
from flightwatch.errors import BundleError, FlightwatchError
from flightwatch.inference.bundle import Bundle, Manifest, load_bundle
from flightwatch.replay import Replay, replay
from flightwatch.sources.recordings import search

T = TypeVar("T")

_AHEAD = 8
"""Tasks for each worker, so that one long recording does not leave the others idle."""
_CONNECT_TIMEOUT_S = 10
_loaded: dict[Path | None, Bundle] = {}


@dataclass(frozen=True)
class Task:
    """All that a worker needs. Its paths are absolute, since a worker may have another working folder."""

    file: str
    """The path as the user gave it."""
    path: Path
    model: Path | None
    manifest: Manifest
    config: Config
    with_plots: bool
    with_vitals: bool = False


@dataclass(frozen=True)
class FileResult:
    file: str
    replays: list[Replay] = field(default_factory=list)
    """One for each vehicle."""
    error: str | None = None


def plan(
    given: Sequence[str],
    model: Path | None,
    config: Config,
    with_plots: bool,
    on_skip: Callable[[str, str], None] = lambda file, reason: None,
) -> list[Task | FileResult]:
    """A task for each recording, or at once the result of a path that leads to none.

    `on_skip` hears of each file in a folder that is not a recording.
    """
    bundle = load_bundle(model)
    model = model and model.absolute()
    _loaded[model] = bundle
    config = replace(config, msg_paths=tuple(path.absolute() for path in config.msg_paths))
    steps: list[Task | FileResult] = []
    for argument in given:
        try:
            for file in _files_under(argument, on_skip):
                steps.append(Task(file, Path(file).absolute(), model, bundle.manifest, config, with_plots))
        except OSError as error:
            steps.append(_failure(argument, error.strerror))
    return steps


def replay_file(task: Task, progress: Callable[[float], None] | None = None) -> FileResult:
    try:
        replays = replay(
            task.path,
            _bundle_for(task),
            task.config,
            progress,
            keep_traces=task.with_plots,
            with_vitals=task.with_vitals,
        )
    except FlightwatchError as error:
        return _failure(task.file, str(error).removeprefix(f"{task.path}: "))
    except Exception as error:  # whatever one file does, the rest of the archive is still wanted
        return _failure(task.file, f"flightwatch failed on it with {error!r}")
    finally:
        gc.collect(1)  # an engine has cycles and large buffers, and would wait long for the collector
    if not task.with_plots:
        for result in replays:
            result.evidence, result.history.timeline = {}, []
    return FileResult(task.file, replays)


def in_processes(tasks: Sequence[Task], jobs: int) -> Iterator[FileResult]:
    """In the order of the tasks."""
    from concurrent.futures import Future
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(min(jobs, len(tasks)), initializer=_die_with_parent)

    def submit(task: Task) -> Future[FileResult]:
        try:
            return pool.submit(replay_file, task)
        except BrokenProcessPool as error:
            refused: Future[FileResult] = Future()
            refused.set_exception(error)
            return refused

    try:
        for task, future in _submitted(tasks, submit, _AHEAD * jobs):
            try:
                yield future.result()
            except BrokenProcessPool:
                yield _failure(task.file, "a worker process died, perhaps out of memory; try fewer --jobs")
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(tasks: Sequence[Task], address: str) -> Iterator[FileResult]:
    """In the order of the tasks. The workers must see the files under the same paths."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError as error:
        raise FlightwatchError("--dask needs Dask: install flightwatch with its `dask` extra") from error
    try:
        get_address_host_port(address)  # given a malformed one, the client hangs and prints tracebacks
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise FlightwatchError(f"cannot reach the Dask scheduler at {address}: {error}") from error
    with client:
        threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        if not threads:
            raise FlightwatchError(f"the Dask cluster at {address} has no workers")
        submit = partial(client.submit, replay_file, pure=False)
        for task, future in _submitted(tasks, submit, _AHEAD * threads):
            try:
                yield future.result()
            except Exception as error:  # a lost worker or scheduler, or one without flightwatch
                yield _failure(task.file, f"the Dask cluster failed: {error!r}")
            future.release()  # type: ignore[no-untyped-call]


def _submitted(tasks: Sequence[Task], submit: Callable[[Task], T], ahead: int) -> Iterator[tuple[Task, T]]:
    """Only so far ahead of the reader, or the results of a whole archive would pile up."""
    waiting: deque[tuple[Task, T]] = deque()
    for task in tasks:
        waiting.append((task, submit(task)))
        if len(waiting) > ahead:
            yield waiting.popleft()
    yield from waiting


def _files_under(argument: str, on_skip: Callable[[str, str], None]) -> list[str]:
    """`Path` would tidy `./a.tlog` to `a.tlog`, and scripts look for the name that they gave."""
    if not argument:  # to `Path`, that is the working folder
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    root = Path(argument)

    def as_given(path: Path) -> str:
        return argument if path == root else f"{argument.rstrip('/')}/{path.relative_to(root)}"

    found = search([root])
    for skipped in found.skipped:
        on_skip(as_given(skipped.path), skipped.reason)
    return list(map(as_given, found.recordings))


def _bundle_for(task: Task) -> Bundle:
    """A cluster's worker outlives a run, and may hold another release or a bundle since retrained."""
    if task.model not in _loaded or _loaded[task.model].manifest != task.manifest:
        _loaded[task.model] = load_bundle(task.model)
    if _loaded[task.model].manifest != task.manifest:
        raise BundleError("a worker has another bundle than this machine; give them the same one")
    return _loaded[task.model]


def _failure(file: str, cause: str | None) -> FileResult:
    return FileResult(file, error=f"{file}: {cause}")


def _die_with_parent() -> None:
    """Else Ctrl-C prints a traceback for each worker, and a killed parent leaves them waiting for ever."""
    import multiprocessing
    import signal
    import threading

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()
