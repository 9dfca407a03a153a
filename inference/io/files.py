"""Writing files so that each, or a whole set of them, is either complete or untouched."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from inference.core.errors import FaceturnError


class Transaction:
    """Files that replace their destinations together, if the `with` block succeeds."""

    def __init__(self) -> None:
        self._staged: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._commit()
        finally:
            for temporary in self._staged.values():
                with contextlib.suppress(OSError):
                    temporary.unlink()

    @contextlib.contextmanager
    def stage(self, path: Path) -> Iterator[Path]:
        """Yield a temporary path to write. It gets the permissions of a file that it replaces."""
        temporary = self._staged[path] = _make_sibling_path(path)
        with _report_os_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            if is_replacement := path.exists():
                temporary.touch(0o600)
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            if is_replacement:
                _copy_permissions(path, temporary)

    def _commit(self) -> None:
        """The last rename completes the set, so only the files before it need a backup."""
        backups = {path: _make_sibling_path(path) for path in list(self._staged)[:-1]}
        try:
            for path, temporary in self._staged.items():
                with _report_os_errors(path):
                    if path in backups and path.exists(follow_symlinks=False):
                        path.replace(backups[path])
                    temporary.replace(path)
        finally:
            is_complete = not any(temporary.exists() for temporary in self._staged.values())
            for path, backup in backups.items():
                if is_complete:
                    backup.unlink(missing_ok=True)
                elif backup.exists(follow_symlinks=False):
                    backup.replace(path)
                elif not self._staged[path].exists():
                    path.unlink()


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds."""
    with Transaction() as transaction, transaction.stage(path) as temporary:
        yield temporary


def _make_sibling_path(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")


def _copy_permissions(source: Path, target: Path) -> None:
    """The owner and the group, as far as this user may set them; the mode; and any ACL."""
    status = source.stat()
    if hasattr(os, "chown"):
        for user_id, group_id in ((-1, status.st_gid), (status.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(target, user_id, group_id)
    # FAT and some network file systems have no permissions to set.
    with contextlib.suppress(PermissionError):
        shutil.copystat(source, target)
    os.utime(target)


@contextlib.contextmanager
def _report_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FaceturnError(f"{path}: cannot be written ({error.strerror or error}).") from error
