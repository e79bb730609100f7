"""Output files: refused before long work if they cannot be written, and never left half done."""

import os
import shutil
import stat
import tempfile
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from blockcoupling.errors import InputError

PathName = str | os.PathLike[str]


def witness_path(certificate: PathName) -> Path:
    """`NAME.witnesses.gz` for `NAME.json`. Any other name is kept whole."""
    return Path(os.fspath(certificate).removesuffix(".json") + ".witnesses.gz")


def require_distinct(outputs: Iterable[PathName | None], inputs: Iterable[PathName | None]) -> None:
    """Raise `InputError` if an output is an input or another output, under any name or link.

    `None` is skipped, and so is an input that names no file, such as `cycle:6`.
    """
    taken = {
        _identity(path): f"the input {path}" for path in inputs if path and os.path.isfile(path)
    }
    for path in filter(None, outputs):
        identity = _identity(path)
        if identity in taken:
            raise InputError(f"cannot write {path}: it would overwrite {taken[identity]}")
        taken[identity] = f"another output, {path}"


def _identity(path: PathName) -> Hashable:
    """Equal for two names of one file, even if it is yet to be made."""
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except OSError:
        return _identity(real.parent), real.name
    return status.st_dev, status.st_ino


def require_writable(path: PathName) -> None:
    """Raise `InputError` now if `write_atomically` would fail later."""
    target = Path(os.path.realpath(path))
    # /dev/stdout may lead to a log file, which must not be replaced.
    is_stream = str(Path(path).absolute().parent) in ("/dev", "/dev/fd")
    try:
        mode = None
        with suppress(FileNotFoundError):
            mode = target.stat().st_mode
        if is_stream or (mode is not None and not stat.S_ISREG(mode)):
            raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
        # A rename asks only the folder's permission, and would ignore the file's.
        if mode is not None and not (mode & 0o222 and os.access(target, os.W_OK)):
            raise InputError(f"cannot write {path}: it is read-only")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_atomically(path: PathName, content: bytes | str) -> None:
    """Replace the file in one step, so that a crash leaves the old content or the new."""
    require_writable(path)
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                if target.exists():
                    _copy_permissions(target, draft)
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _copy_permissions(old: Path, new: Path) -> None:
    """The mode and access lists; also the group and owner, as far as this user may give them."""
    status = old.stat()
    with suppress(OSError):
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    shutil.copystat(old, new)
