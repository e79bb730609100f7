"""How far a job is, as a bar on a terminal or as plain lines in a log."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from blockcoupling.machine import duration_text

SHOW_AFTER = 1.0


@dataclass(frozen=True)
class Progress:
    label: str
    done: int
    cases: int
    rate: float | None
    """Cases a second, not counting those that were read from the journal."""
    note: str

    def details(self) -> str:
        parts = [f"{self.done:,} of {self.cases:,} cases"]
        if self.rate and self.done < self.cases:
            rate = f"{self.rate:,.0f}" if self.rate >= 100 else f"{self.rate:.3g}"
            parts += [f"{rate}/s", f"{duration_text((self.cases - self.done) / self.rate)} left"]
        return ", ".join([*parts, self.note] if self.note else parts)

    def line(self) -> str:
        return f"{self.label}: {100 * self.done // max(self.cases, 1)}%, {self.details()}"


def say(text: str) -> None:
    with suppress(OSError):  # a closed terminal or a full log must not end a long run
        print(text, file=sys.stderr, flush=True)


class Display:
    """A bar unless `wanted` is false; off a terminal, lines if it is true."""

    def __init__(self, wanted: bool | None) -> None:
        self._wanted = wanted
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._bar: Any = None
        self._due = SHOW_AFTER

    def show(self, progress: Progress, age: float) -> None:
        if age < self._due or self._wanted is False:
            return
        if self._on_terminal:
            if self._bar is None:
                from tqdm import tqdm

                layout = "{desc} {percentage:3.0f}%|{bar:10}| {unit}"
                self._bar = tqdm(
                    total=1, unit="", bar_format=layout, leave=False, dynamic_ncols=True
                )
            self._bar.n, self._bar.unit = progress.done / max(progress.cases, 1), progress.details()
            self._bar.set_description_str(progress.label)
        elif self._wanted:
            self._due = age + min(max(age / 2, 2), 60)
            say(progress.line())

    def say(self, text: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        say(text)

    def close(self, progress: Progress | None) -> None:
        if self._bar is not None:
            self._bar.close()
        elif progress and self._wanted and not self._on_terminal:
            say(progress.line())
        self._bar, self._due = None, SHOW_AFTER
