"""How far a run is: on standard error, and in a small file that another terminal can read."""

import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from blockcoupling.errors import InputError
from blockcoupling.machine import duration_text
from blockcoupling.runner.folders import STATE, cached_folders, folder_path, locked
from blockcoupling.runner.job import Job

FORMAT = 1


@dataclass(frozen=True)
class Progress:
    label: str
    done: int
    cases: int
    rate: float | None  # cases a second, not counting those that were read from the journal
    note: str

    def line(self, with_bar: bool = False) -> str:
        percent = 100 * self.done // max(self.cases, 1)
        bar = f"|{'#' * (percent // 10):10}|" if with_bar else ","
        parts = [f"{self.label}: {percent}%{bar} {self.done:,} of {self.cases:,} cases"]
        if self.rate and self.done < self.cases:
            rate = f"{self.rate:,.0f}" if self.rate >= 100 else f"{self.rate:.3g}"
            parts += [f"{rate}/s", f"{duration_text((self.cases - self.done) / self.rate)} left"]
        return ", ".join([*parts, self.note] if self.note else parts)


@dataclass(frozen=True)
class RunState:
    """How far a run is; `text()` is what the command `status` prints."""

    folder: str
    description: str
    state: str
    """`running`, `finished`, `interrupted`, `failed` or `killed`."""
    host: str
    process: int
    updated: float
    """Seconds since 1970."""
    progress: Progress | None

    def __repr__(self) -> str:
        return f"<RunState {self.state}: {self.description!r}>"

    def text(self) -> str:
        age = duration_text(max(0, time.time() - self.updated))
        lines = [f"{self.state} (process {self.process} on {self.host}, last report {age} ago)"]
        lines += [self.progress.line()] if self.progress else []
        lines = [self.description, *(f"  {line}" for line in [*lines, self.folder])]
        # The folder may be a stranger's, and control characters would drive the terminal.
        return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def say(text: str, is_bar: bool = False) -> None:
    """Write on standard error. A bar fits on one line, and the next text replaces it."""
    with suppress(OSError):  # a closed terminal or a full log must not end a long run
        if is_bar:
            text = text[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        text = f"\r{text}\033[K" if _on_terminal() else text
        print(text, end="" if is_bar else "\n", file=sys.stderr, flush=True)


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class Status:
    """Shows a session: as a bar on a terminal unless unwanted, and as lines in a log if wanted."""

    def __init__(self, description: str, is_wanted: bool | None) -> None:
        self.note, self._description = "", description
        self._has_bar = is_wanted is not False and _on_terminal()
        self._has_lines = is_wanted and not self._has_bar
        self._progress: Progress | None = None
        self._warned: set[str] = set()
        self._due, self._line_due = 0.0, 1.0

    def warn(self, text: str) -> None:
        """Say once, to API users too, that work is lost or at risk."""
        if text not in self._warned:
            self._warned.add(text)
            say(f"warning: {text}")

    def report(self, job: Job, shards: int, shards_a_second: float, age: float) -> bool:
        """Return whether it is time to write the state again."""
        done, rate = job.cases * shards // job.shards, job.cases / job.shards * shards_a_second
        self._progress = Progress(job.label, done, job.cases, rate or None, self.note)
        if age < self._due:
            return False
        self._due = age + 0.5
        if self._has_bar and age >= 1:
            say(self._progress.line(with_bar=True), is_bar=True)
        elif self._has_lines and age >= self._line_due:
            self._line_due = age + min(max(age / 2, 2), 60)
            say(self._progress.line())
        return True

    def close(self) -> None:
        if self._has_bar:
            say("", is_bar=True)
        elif self._has_lines and self._progress:
            say(self._progress.line())

    def write(self, folder: Path, state: str) -> None:
        """Not synced, unlike an output file: it is written often, and no result depends on it."""
        stamp = (os.uname().nodename, os.getpid(), time.time())
        record = RunState(str(folder), self._description, state, *stamp, self._progress)
        draft = folder / f"{STATE}.new"
        draft.unlink(missing_ok=True)
        draft.write_text(json.dumps({"format": FORMAT, **asdict(record)}), encoding="utf-8")
        draft.replace(folder / STATE)


def run_state(folder: str | os.PathLike[str]) -> RunState:
    """The state of the latest run in a run folder.

    Parameters
    ----------
    folder : path
        The `run_dir` of a `Runner`. Its run may still be going on.

    Returns
    -------
    RunState

    Examples
    --------
    >>> import tempfile, blockcoupling as bc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = bc.verify(bc.colourings(8), runner=bc.Runner(run_dir=folder))
    ...     bc.run_state(folder).state
    'finished'
    """
    path = folder_path(folder)
    try:
        fields = json.loads((path / STATE).read_text(encoding="utf-8"))
        if fields.pop("format") != FORMAT:
            raise InputError(f"{path} was written by a later release of blockcoupling")
        progress = Progress(**fields["progress"]) if fields["progress"] else None
        state = RunState(**{**fields, "folder": str(path), "progress": progress})
        state.text()
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} is not a run folder: {STATE}: {error.strerror}") from error
    except Exception as error:
        raise InputError(f"{path / STATE} is damaged; the next run rewrites it") from error
    if state.state == "running":
        with suppress(OSError), locked(path):
            state = replace(state, state="killed")
    if state.progress and state.state != "running":
        state = replace(state, progress=replace(state.progress, rate=None))
    return state


def cached_runs() -> list[RunState]:
    """The runs in the cache folder, the latest first.

    Returns
    -------
    list of RunState

    Examples
    --------
    >>> import blockcoupling as bc
    >>> unfinished = [run.description for run in bc.cached_runs() if run.state != "finished"]
    """
    states = []
    for folder in cached_folders():
        with suppress(InputError):  # just being made or removed
            states.append(run_state(folder))
    return sorted(states, key=lambda state: -state.updated)
