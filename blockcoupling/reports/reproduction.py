"""The commands that make a certificate again, from the problem and the options that it records."""

import json
import shlex
import textwrap
from collections.abc import Iterable

from blockcoupling.certificate.extremes import ExtremesResult
from blockcoupling.certificate.interval import IntervalResult
from blockcoupling.certificate.result import BlockResult, Result
from blockcoupling.problem.block import written_block
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.lattice import LATTICES
from blockcoupling.problem.model import Model, hard_core, potts, widom_rowlinson
from blockcoupling.problem.numbers import short_text

LINE_WIDTH = 80


def commands_for(result: BlockResult | ExtremesResult, stem: str) -> str:
    """A script that writes `stem.json`. All its files start with `stem`, to spare the reader's."""
    task = result.task if isinstance(result, ExtremesResult) else result.problem.task
    effort = result.options or _likely_effort(result)
    model, lattice = task.model, task.lattice
    options: dict[str, object] = _named(model)
    files = {}
    if isinstance(result, IntervalResult | ExtremesResult) and result.span:
        options["--lambda"] = f"{short_text(result.span.low)}..{short_text(result.span.high)}"
    if "--model" not in options:
        rows = [list(map(str, row)) for row in model.interaction]
        files["model"] = _toml(model.name, interaction=rows, activity=[*map(str, model.activity)])
    options["--lattice"] = next((name for name in LATTICES if LATTICES[name] == lattice), None)
    if lattice.name or not options["--lattice"]:
        files["lattice"] = _toml(lattice.name, sites=lattice.cell_size, edges=lattice.edges)
    blocks = [str(written_block(lattice, block)) for block in task.blocks]
    schedule = result.problem.criterion.schedule if isinstance(result, BlockResult) else None
    if isinstance(result, ExtremesResult):  # several boxes were found, and will be again
        options["--block"] = result.boxes[0] if len(result.boxes) == 1 else None
    elif schedule and schedule.shift is None:
        named = {f"blocks.b{k}": block for k, block in enumerate(blocks, 1)}
        phases = [[[f"b{block + 1}", at] for block, at in phase] for phase in schedule.phases]
        files["schedule"] = _toml("", periods=schedule.periods, phases=phases, **named)
    else:
        options["--block"] = blocks[0]
    if schedule and schedule.shift is not None:
        options["--periods"] = " ".join(map(_commas, schedule.periods))
        options["--shift"] = _commas(schedule.shift)
    options |= {
        **{f"--{name}": f"{stem}-{name}.toml" for name in files},
        "--boundary": task.boundary,
        "--criterion": result.criterion,
        "--weights": _commas(result.weights) or None,
        "--target": None if effort.target is None else short_text(effort.target),
        "--method": effort.method,
        "-o": f"{stem}.json",
    }
    lines = ["blockcoupling verify --exact" if effort.exact else "blockcoupling verify"]
    for flag, value in options.items():
        if value is not None:
            word = f" {flag}{'=' if str(value)[:1] == '-' else ' '}{shlex.quote(str(value))}"
            if len(lines[-1] + word) > LINE_WIDTH - 2:
                lines[-1:] = [f"{lines[-1]} \\", " "]
            lines[-1] += word
    written = [f"cat > {stem}-{name}.toml <<'END'\n{text}\nEND" for name, text in files.items()]
    return "\n".join([*written, *lines])


def _commas(numbers: Iterable[object]) -> str:
    return ",".join(map(str, numbers))


def _likely_effort(result: Result) -> Effort:
    """For format 1: options that prove as much."""
    return Effort(exact=True) if result.lower == result.upper else Effort(target=result.upper)


def _named(model: Model) -> dict[str, object]:
    """The options of a model that needs no file."""
    if model.name or model.q < 2:
        return {}
    lam, field = model.interaction[0][0], model.activity[1]
    if model == hard_core(field):
        return {"--model": "hard-core", "--lambda": field}
    if model == widom_rowlinson(field):
        return {"--model": "widom-rowlinson", "--lambda": field}
    if model != potts(model.q, lam, field):
        return {}
    if lam == 0 and field == 1:
        return {"--model": "colourings", "-q": model.q}
    return {"--model": "potts", "-q": model.q, "--lambda": lam, "--field": field}


def _toml(name: str, **values: object) -> str:
    """Letters that a PDF could not show are escaped, so that the copy in a paper works too."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08X}" for c in name)
    wrapper = textwrap.TextWrapper(LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    lines = [f'name = "{"".join(plain)}"']
    for key, value in values.items():
        line = f"{key} = {json.dumps(value)}"
        lines.append(line if isinstance(value, str) else wrapper.fill(line))
    return "\n".join(lines)
