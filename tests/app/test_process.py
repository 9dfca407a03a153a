"""What only a process of its own shows: signals, telemetry and extras."""

import os
import signal
import subprocess
import sys

import pytest

from app import extras

# Each program sends itself the signal while the second file of an export is half written.
INTERRUPTION = """
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.
from inference.io import saving
write, calls = saving._WRITERS["PNG"], []
def write_and_interrupt(path, *arguments):
    calls.append(path.write_bytes(b"partial"))
    if len(calls) == 2:
        os.kill(os.getpid(), int(os.environ["SIGNAL_NUMBER"]))
        time.sleep(1)
    write(path, *arguments)
saving._WRITERS["PNG"] = write_and_interrupt
"""
COMMAND = "from app.cli import main; main()"
EDITOR = """
from pathlib import Path
from app import exports
from app.launch import run_editor
from tests.app import driving
def export_layers(window):
    driving.wait_until_idle(window)
    driving.slide(window, 20)
    driving.wait_until_idle(window)
    exports.ask_path = lambda *_: Path(sys.argv[2])
    window.exports.export_layers()
sys.exit(run_editor(Path(sys.argv[1]), "default", "cpu", export_layers))
"""


def run_python(program, *arguments, **variables):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_no_partial_file(portrait, number):
    output = portrait.parent / "out" / "a.png"
    arguments = "rotate", portrait, "--yaw", 20, "--layers", "-o", output
    result = run_python(INTERRUPTION + COMMAND, *arguments, SIGNAL_NUMBER=int(number))
    assert result.returncode == 128 + number and "Traceback" not in result.stderr
    assert not list(output.parent.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="XDG variables redirect Qt's files")
def test_a_terminated_editor_completes_its_write_and_keeps_the_edit(portrait, tmp_path):
    output = tmp_path / "out" / "a.png"
    directories = {"XDG_DATA_HOME": tmp_path / "data", "XDG_CONFIG_HOME": tmp_path / "config"}
    result = run_python(INTERRUPTION + EDITOR, portrait, output, SIGNAL_NUMBER=15, **directories)
    assert result.returncode == 143, result.stderr
    assert sorted(path.stem for path in output.parent.iterdir()) == [
        "a-background",
        "a-head",
        "a-painted",
    ]
    (recovery_file,) = (tmp_path / "data").rglob("*.json")
    assert portrait.name in recovery_file.read_text()


def test_libraries_write_no_device_id_even_if_telemetry_was_enabled(tmp_path):
    program = """
import app.cli, onnxruntime, huggingface_hub.constants, onnxruntime.datasets
onnxruntime.InferenceSession(onnxruntime.datasets.get_example("mul_1.onnx"))
assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
"""
    # ONNX Runtime also turns its telemetry off where it detects CI.
    environment = {"HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert not list(tmp_path.rglob("*"))


@pytest.mark.parametrize("is_managed", [True, False])
def test_a_missing_extra_is_installed_only_where_run_py_set_up(tmp_path, monkeypatch, is_managed):
    requirements = ["absent-base", "absent-a>=2; extra == 'bench'", "pytest; extra == 'bench'"]
    commands = []
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(extras, "requires", lambda _: [*requirements, "absent-b; extra == 'train'"])
    monkeypatch.setattr(subprocess, "call", lambda command, **_: commands.append(command))
    if is_managed:
        (tmp_path / "faceturn-editor.stamp").touch()
    extras.install_extra("bench")
    assert [command[5:] for command in commands] == [["absent-a>=2"]] * is_managed
