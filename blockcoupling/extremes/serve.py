"""Proposes a strip's states to the checker, which trusts none of them."""

from typing import IO, Any

import numpy as np

from blockcoupling.extremes.states import truncated_rows
from blockcoupling.extremes.strip import Strip
from blockcoupling.problem.numbers import from_exact_text


def send_states(request: dict[str, Any], stream: IO[bytes]) -> None:
    arrays = {name: np.array(request["strip"][name]) for name in ("edge", "absent", "activity")}
    strip = Strip(**request["strip"] | arrays)
    norm, accuracy = (from_exact_text(request[name]) for name in ("norm", "accuracy"))
    for row in truncated_rows(strip, norm, float(accuracy)):
        for matrix, bond in zip(row.state.matrices[:-1], row.state.bonds[1:-1], strict=True):
            stream.write(np.array(bond, "<u4").tobytes() + matrix.astype("<f8").tobytes())
