"""What a user installs: a clean environment outside the checkout, with no torch."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
IMPORT_ALL = """
import importlib, importlib.util, pkgutil, flightwatch
assert importlib.util.find_spec("torch") is None
for module in pkgutil.walk_packages(flightwatch.__path__, "flightwatch."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)


def install_and_check(python, source, folder):
    assert run(python, "-m", "venv", "clean", cwd=folder).returncode == 0
    programs = folder / "clean" / "bin"
    installed = run(programs / "pip", "install", "-q", "--no-compile", source, cwd=folder)
    assert installed.returncode == 0, installed.stderr
    demo = run(programs / "flightwatch", "demo", cwd=folder)
    assert demo.returncode == 0 and "propulsion" in demo.stdout and "output.1" in demo.stdout, demo.stderr
    imported = run(programs / "python", "-c", IMPORT_ALL, cwd=folder)
    assert imported.returncode == 0, imported.stderr
    train = run(programs / "flightwatch", "train", ROOT / "models", "--out", "bundle", cwd=folder)
    assert train.returncode == 2 and "train" in train.stderr and "Traceback" not in train.stderr


def test_a_wheel_runs_the_demo_on_the_oldest_python(tmp_path):
    python = shutil.which("python3.10")
    if python is None or run(python, "-V", cwd=tmp_path).returncode:
        pytest.skip("python3.10 is not installed")
    built = run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT, cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    install_and_check(python, next(tmp_path.glob("*.whl")), tmp_path)


def test_a_git_url_runs_the_demo(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    install_and_check(sys.executable, f"git+file://{ROOT}", tmp_path)
