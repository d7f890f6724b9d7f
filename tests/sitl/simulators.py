"""Start a stock ArduPilot or PX4 SITL, with a ground station on one port and room for us on another."""

import json
import os
import signal
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.sitl.ground_station import GroundStation

ARDUPILOT_SOURCE = ("tcp:127.0.0.1:5763", "--budget", 12)
PX4_SOURCE = ("udpin:127.0.0.1:14540", "--budget", 12)

TELEM2 = {"SERIAL2_PROTOCOL": 2, "SERIAL2_BAUD": 921, "SIM_BAUDLIMIT_EN": 1}
"""As in docs/vehicle.md, with the TCP port held to its baud rate."""
_PX4_LINKS = """
mavlink start -x -u 18570 -o 14550 -r 4000 -f
mavlink start -x -u 14580 -o 14540 -r {bytes_per_s} -f -m {mode}
"""


def needs(variable):
    return pytest.mark.skipif(not os.environ.get(variable), reason=f"{variable} does not name a SITL binary")


def quad_on_outputs_9_to_12(folder):
    """SITL has no such frame. Of a twelve-motor one, the last four are moved to a quad's corners."""
    frame = {"num_motors": 12, "hoverThrOut": 0.13}
    for output, (forward, right, yaw) in enumerate([(1, 1, 1), (-1, -1, 1), (1, -1, -1), (-1, 1, -1)], 9):
        frame |= {f"motor{output}_position": [0.25 * forward, 0.25 * right, 0], f"motor{output}_yaw": yaw}
    (folder / "frame.json").write_text(json.dumps(frame))
    wiring = {f"SERVO{9 + motor}_FUNCTION": 33 + motor for motor in range(4)}
    return "dodeca-hexa:frame.json", {"FRAME_TYPE": 1, **wiring, **TELEM2}


@contextmanager
def ardupilot(variable, folder, model, defaults, parameters=(), speed=3):
    """The binary lies in build/sitl/bin of its source tree, whose Tools/autotest holds the `defaults`."""
    binary = Path(os.environ[variable]).resolve()
    own = {"LOG_BACKEND_TYPE": 0, "TERRAIN_ENABLE": 0, **dict(parameters)}
    (folder / "own.parm").write_text("".join(f"{name} {value}\n" for name, value in own.items()))
    files = [str(binary.parents[3] / "Tools/autotest" / name) for name in defaults]
    command = [
        binary,
        "--model",
        model,
        "--speedup",
        str(speed),
        "--defaults",
        ",".join([*files, "own.parm"]),
    ]
    with _running([*command, "--wipe"], folder), closing(GroundStation("tcp:127.0.0.1:5760")) as ground:
        yield ground


@contextmanager
def px4(folder, model, mode="config", bytes_per_s=46080):
    """The binary lies in bin of its build folder, beside etc. The link is as at 921600 baud."""
    binary = Path(os.environ["FLIGHTWATCH_PX4"]).resolve()
    (folder / "px4-rc.mavlink").write_text(_PX4_LINKS.format(mode=mode, bytes_per_s=bytes_per_s))
    environment = {"PX4_SIM_MODEL": f"sihsim_{model}", "PATH": f"{folder}:{os.environ['PATH']}"}
    instance = os.getpid() % 200  # it names a lock file that all namespaces share
    command = [binary, "-d", "-i", str(instance), "-w", folder, binary.parents[1] / "etc"]
    with _running(command, folder, environment), closing(GroundStation("udpin:127.0.0.1:14550")) as ground:
        yield ground


@contextmanager
def _running(command, folder, environment=()):
    with (folder / "console").open("wb") as console:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | dict(environment),
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            start_new_session=True,
        )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
