"""Run folders: their lock, and the cache that holds those which the user did not name."""

import errno
import os
import shutil
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from platformdirs.unix import Unix

from blockcoupling.errors import InputError

LOCK = "run.lock"
STATE = "run-state.json"
# The number is the format. A later format takes another name and leaves these files alone.
JOURNAL = "journal-2.log"
JOURNAL_1 = "journal-1.sqlite"

LEASE_SECONDS = 10.0
KEEP_SECONDS = 90 * 86_400
KEEP_BYTES = 8 << 30

_HOMES = Unix("blockcoupling")  # on macOS too, where earlier runs lie in the same place


def folder_path(name: object) -> Path:
    if not isinstance(name, str | os.PathLike) or name == "" or "\0" in os.fsdecode(name):
        raise InputError(f"a run folder must be given by its name, not {name!r}")
    return Path(os.path.expanduser(os.fsdecode(name)))


def locked(folder: Path, wait: float = 0.0) -> AbstractContextManager[object]:
    """Lock the folder now, and until the context ends. `TimeoutError` if another run has it."""
    import filelock

    for name in (LOCK, STATE, JOURNAL, JOURNAL_1):
        if (folder / name).is_symlink():  # someone else's folder could aim it at any file
            raise OSError(f"{name} is a symbolic link")
    try:
        lock = filelock.FileLock(folder / LOCK, fallback_to_soft=False, thread_local=False)
        return lock.acquire(wait)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP):
            raise
    # Without flock. A run that was killed on another machine is known only by its silence.
    lease = filelock.SoftFileLease(
        folder / "run.lease", lease_duration=LEASE_SECONDS, thread_local=False
    )
    return lease.acquire(1.2 * LEASE_SECONDS if wait else 0)


def own_secret(warn: Callable[[str], None]) -> bytes:
    """The key, outside every run folder, that tells this user's rows from all others."""
    path, fresh = _HOMES.user_state_path / "journal.key", os.urandom(32)
    try:
        with locked(path.parent, wait=5):
            path.touch(0o600)
            # A crash can leave the file short or full of zeros, and anyone could guess that key.
            if len(secret := path.read_bytes()) == len(fresh) and any(secret):
                return secret
            path.write_bytes(fresh)
    except OSError as error:
        warn(f"cannot keep a key for the journal ({error}); resume with --trust-run-dir")
    return fresh


def cached_folders(name: str = "") -> list[Path]:
    with suppress(OSError):
        return sorted((_HOMES.user_cache_path / "runs").glob(f"{name}*"))
    return []


def claim_cached(name: str) -> tuple[Path, AbstractContextManager[object]]:
    """The folder that an earlier run left, or else a new one beside those that are in use."""
    new = (_HOMES.user_cache_path / "runs" / f"{name}-{number}" for number in range(1, 1000))
    for path in [*cached_folders(f"{name}-"), *new]:
        with suppress(TimeoutError, FileNotFoundError):
            return path, locked(path, wait=0.05)
    raise OSError("too many runs of this problem at once")


def remove_cached(path: Path) -> None:
    if not os.path.exists(path / JOURNAL_1):
        with suppress(OSError), locked(path):
            shutil.rmtree(path, ignore_errors=True)


def prune_cache() -> None:
    """Remove abandoned runs: the very old, and the oldest of those past the size limit."""
    folders, newer_bytes = [], 0
    for path in cached_folders():
        with suppress(OSError, ValueError):  # just being made or removed
            files = [file.stat() for file in path.iterdir()]
            touched = max(file.st_mtime for file in files)
            folders.append((touched, sum(file.st_size for file in files), path))
    for touched, size, path in sorted(folders, reverse=True):
        if time.time() - touched > KEEP_SECONDS or newer_bytes > KEEP_BYTES:
            remove_cached(path)
        newer_bytes += size
