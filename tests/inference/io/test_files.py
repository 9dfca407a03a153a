import stat
from pathlib import Path

import pytest

from inference.core.errors import FaceturnError
from inference.io.files import Transaction, atomic_write


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(tmp_path, mode):
    path = tmp_path / "a.txt"
    path.write_text("old")
    path.chmod(mode)
    with atomic_write(path) as temporary:
        temporary.write_text("new")
        assert get_mode(temporary) == 0o600
    assert (get_mode(path), path.read_text()) == (mode, "new")


def test_a_new_file_gets_the_default_permissions(tmp_path):
    (tmp_path / "plain.txt").write_text("")
    with atomic_write(tmp_path / "a.txt") as temporary:
        temporary.write_text("new")
    assert get_mode(tmp_path / "a.txt") == get_mode(tmp_path / "plain.txt")


@pytest.mark.parametrize("error", [OSError(5, "Input/output error"), SystemExit(143)])
@pytest.mark.parametrize("failing_index", range(4))
def test_a_commit_that_fails_at_any_rename_restores_the_set(
    tmp_path, monkeypatch, failing_index, error
):
    before = {"a": "old", "c": "old"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    rename, calls = Path.replace, []

    def fail_once(source, target):
        calls.append(source)
        if len(calls) == failing_index + 1:
            raise error
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises((FaceturnError, SystemExit)), Transaction() as transaction:
        for name in "abc":
            with transaction.stage(tmp_path / name) as temporary:
                temporary.write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before
