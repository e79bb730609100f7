"""A run's state, as a small file that another terminal can read while the journal is locked."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from blockcoupling.errors import InputError
from blockcoupling.machine import duration_text
from blockcoupling.runner.folders import STATE, cached_folders, folder_path, locked
from blockcoupling.runner.progress import Progress

FORMAT = 1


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


def write_state(folder: Path, description: str, state: str, progress: Progress | None) -> None:
    host = os.uname().nodename
    record = RunState(str(folder), description, state, host, os.getpid(), time.time(), progress)
    # Not synced, unlike an output file: it is written every second, and no result depends on it.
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
