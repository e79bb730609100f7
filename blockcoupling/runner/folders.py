"""Run folders: their lock, and the cache that holds those which the user did not name."""

import errno
import os
import shutil
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from blockcoupling.errors import InputError

LOCK = "run.lock"
STATE = "run-state.json"
# The number is the format. A later format takes another name and leaves these files alone.
JOURNAL = "journal-2.sqlite"
JOURNAL_1 = "journal-1.sqlite"

LEASE_SECONDS = 10.0
KEEP_SECONDS = 90 * 86_400
KEEP_BYTES = 8 << 30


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


def cache_root() -> Path:
    from platformdirs.unix import Unix  # on macOS too, where earlier runs lie in the same place

    return Unix("blockcoupling").user_cache_path / "runs"


def cached_folders(name: str = "") -> list[Path]:
    try:
        return sorted(path for path in cache_root().iterdir() if path.name.startswith(name))
    except OSError:
        return []


def claim_cached(name: str) -> tuple[Path, AbstractContextManager[object]]:
    """The folder that an earlier run left, or else a new one beside those that are in use."""
    new = (cache_root() / f"{name}-{number}" for number in range(1, 1000))
    for path in [*cached_folders(name), *new]:
        with suppress(TimeoutError, FileNotFoundError):
            if not (path / JOURNAL_1).exists():
                return path, locked(path, wait=0.05)
    raise OSError("too many runs of this problem at once")


def remove_cached(path: Path) -> None:
    with suppress(OSError), locked(path):
        shutil.rmtree(path, ignore_errors=True)


def prune_cache() -> None:
    """Remove abandoned runs: the very old, and the oldest of those past the size limit."""
    folders = []
    for path in cached_folders():
        with suppress(OSError):
            if not (path / JOURNAL_1).exists():
                files = [file.stat() for file in path.iterdir()]
                touched = max((file.st_mtime for file in files), default=time.time())
                with locked(path):
                    folders.append((touched, sum(file.st_size for file in files), path))
    newer_bytes = 0
    for touched, size, path in sorted(folders, reverse=True):
        if time.time() - touched > KEEP_SECONDS or newer_bytes > KEEP_BYTES:
            remove_cached(path)
        newer_bytes += size
