"""Work that crosses to another process, which must run the same release."""

import copy
import hashlib
import io
import os
import pickle
import threading
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from blockcoupling.runner.batch import Batch, WrongRelease, perform
from blockcoupling.version import VERSION

_unpacked = lru_cache(maxsize=1)(pickle.loads)
_unpacking = threading.Lock()


class _WithoutSetUp(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        names = list(getattr(value, "__dict__", ()))
        cached = [n for n in names if isinstance(getattr(type(value), n, None), cached_property)]
        if not cached:
            return NotImplemented
        bare = copy.copy(value)
        for name in cached:
            vars(bare).pop(name, None)
        return bare.__reduce_ex__(pickle.DEFAULT_PROTOCOL)


def packed(work: object) -> bytes:
    """The work as a pickle, without the values of cached properties."""
    file = io.BytesIO()
    _WithoutSetUp(file).dump(work)
    return file.getvalue()


def perform_packed(driver_release: str, work: bytes, *request: Any) -> Batch:
    require_release(driver_release)
    with _unpacking:  # the threads of a Dask worker share one copy
        unpacked = _unpacked(work)
    return perform(unpacked, *request)


def require_release(driver_release: str) -> None:
    """Other releases call this too, so it keeps its name and place."""
    if release() != driver_release:
        raise WrongRelease(
            f"a worker on {os.uname().nodename} is refused: it has blockcoupling version "
            f"{release()}, and this run has {driver_release}; install the same version for both"
        )


@cache
def release() -> str:
    """The version and a hash of the Python source: equal on machines with the same install."""
    digest = hashlib.sha256()
    # Editors leave backups and dangling locks under names that begin with a dot.
    for path in sorted(Path(__file__).parent.parent.rglob("[!.]*.py")):
        if not path.parent.name.startswith("."):
            digest.update(path.read_bytes())
    return f"{VERSION}+{digest.hexdigest()[:12]}"
