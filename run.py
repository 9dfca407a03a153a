"""Set faceturn up in `.venv`, then run it. Needs only Python 3.9 or later.

python run.py [PHOTO]    opens the editor; any `faceturn` command works in place of PHOTO
python run.py test       runs the tests
"""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV, BOOTSTRAP = ROOT / ".venv", ROOT / ".bootstrap"
WINDOWS = sys.platform == "win32"
PYTHON = (ROOT / ".python-version").read_text().strip()
# What Qt and OpenCV load on Linux, and its package for apt, dnf and pacman.
MANAGERS = (("apt-get", "install", "-y"), ("dnf", "install", "-y"), ("pacman", "-S", "--noconfirm"))
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL", "libglvnd"),
    "libGL.so.1": ("libgl1", "mesa-libGL", "libglvnd"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": (
        "libxcb-render-util0",
        "xcb-util-renderutil",
        "xcb-util-renderutil",
    ),
    **{
        f"libxcb-{part}.so.{version}": (f"libxcb-{part}{version}", "libxcb", "libxcb")
        for part, version in (("randr", 0), ("shape", 0), ("sync", 1), ("xfixes", 0), ("xkb", 1))
    },
}


def program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if WINDOWS else environment / "bin" / name


def call(*command: str | Path) -> None:
    words = [str(word) for word in command]
    if subprocess.call(words, stdout=sys.stderr):
        sys.exit(f"Set-up stopped, because this command failed: {' '.join(words)}")


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages() -> None:
    missing = {name: packages for name, packages in LIBRARIES.items() if not loads(name)}
    if not VENV.exists() and not importlib.util.find_spec("ensurepip"):
        missing["Python's ensurepip"] = ("python3-venv", "python3-pip", "python-pip")
    if not missing:
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    for column, manager in enumerate(MANAGERS):
        if all(map(shutil.which, [*as_root, manager[0]])):
            packages = sorted({names[column] for names in missing.values()})
            print(f"Installing system packages: {' '.join(packages)}", file=sys.stderr)
            if manager[0] == "apt-get":
                call(*as_root, "apt-get", "update")
            call(*as_root, *manager, *packages)
            return
    sys.exit(
        f"Please install these with your package manager, then try again: {', '.join(missing)}"
    )


def uv() -> Path:
    """uv finds or fetches the right Python, and on Windows the CUDA build of torch."""
    if not program(BOOTSTRAP, "uv").exists():
        call(sys.executable, "-m", "venv", BOOTSTRAP)
        call(program(BOOTSTRAP, "python"), "-m", "pip", "install", "uv")
    return program(BOOTSTRAP, "uv")


def is_wanted(python: str | Path) -> bool:
    """Whether it is the version in `.python-version`."""
    if not Path(python).exists():
        return False
    return subprocess.check_output([python, "-V"], text=True).startswith(f"Python {PYTHON}.")


def set_up(extra: str = "") -> None:
    """A command that needs another extra installs it itself; see `app/extras.py`."""
    if sys.platform == "linux":
        install_system_packages()
    stamp = VENV / f"faceturn-{extra or 'editor'}.stamp"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. The first time, this downloads several gigabytes.", file=sys.stderr)
    python, project = program(VENV, "python"), f"{ROOT}[{extra}]" if extra else str(ROOT)
    if not (program(VENV, "pip").exists() and is_wanted(python)):
        if is_wanted(sys.executable):
            call(sys.executable, "-m", "venv", "--clear", VENV)
        else:
            call(uv(), "venv", "--seed", "--clear", "--python", PYTHON, VENV)
    if WINDOWS:
        call(uv(), "pip", "install", "--python", python, "--torch-backend", "auto", "-e", project)
    else:
        call(python, "-m", "pip", "install", "--editable", project)
    call(python, "-m", "app.warm_up")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        set_up("dev")
        # Two processes, whose idle threads must not spin.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        options = ["-n", "2", "--dist", "loadfile", *arguments[1:]]
        return subprocess.call([program(VENV, "pytest"), *options], cwd=ROOT)
    set_up()
    return subprocess.call([program(VENV, "faceturn"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
