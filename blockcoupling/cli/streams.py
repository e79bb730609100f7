"""Standard output and error that may be full, closed, or a pipe that nobody reads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from blockcoupling.errors import InputError


class _Stream:
    """Flushes each write, so that a failure shows while the work behind it is still kept."""

    def __init__(self, stream: Any, *, essential: bool) -> None:
        self._stream, self._essential = stream, essential

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "_Stream":
        return _Stream(self._stream.buffer, essential=self._essential)

    def write(self, content: str | bytes) -> int:
        try:
            self._stream.write(content)
            self._stream.flush()
        except UnicodeEncodeError as error:
            self.write(error.object.encode("ascii", "backslashreplace").decode())
        except OSError as error:
            # Python flushes again as it exits, and would fail again.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if self._essential:
                raise InputError(f"cannot write to standard output: {error.strerror}") from error
        return len(content)


@contextmanager
def guarded_output() -> Iterator[None]:
    """Output that cannot be delivered raises `InputError`."""
    if sys.stdout is None:
        raise InputError("cannot write to standard output: it is closed")
    with redirect_stdout(_Stream(sys.stdout, essential=True)):
        yield


@contextmanager
def guarded_messages() -> Iterator[None]:
    """Messages that cannot be delivered are dropped: they stop no run, and change no exit code."""
    with open(os.devnull, "w") as nowhere:
        stream = nowhere if sys.stderr is None else sys.stderr
        with redirect_stderr(_Stream(stream, essential=False)):
            yield
