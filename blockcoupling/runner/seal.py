"""The secret, outside every run folder, that tells this user's journal rows from all others."""

import os
from collections.abc import Callable

from blockcoupling.runner.folders import locked

SECRET_BYTES = 32


def own_secret(warn: Callable[[str], None]) -> bytes:
    from platformdirs.unix import Unix

    path, fresh = Unix("blockcoupling").user_state_path / "journal.key", os.urandom(SECRET_BYTES)
    try:
        with (
            locked(path.parent, wait=5),
            open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file,
        ):
            # A crash can leave the file short or full of zeros, and anyone could guess that key.
            if len(secret := file.read()) == SECRET_BYTES and any(secret):
                return secret
            file.seek(0)
            file.write(fresh)
            file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        warn(f"cannot keep a key for the journal ({error}); resume with --trust-run-dir")
    return fresh
