"""How long a check should take. No verdict rests on this."""

from blockcoupling.checker.claim import Claim
from blockcoupling.checker.floors import Floor
from blockcoupling.checker.laws import elimination
from blockcoupling.checker.reading import limit
from blockcoupling.checker.result import Run

MAX_SECONDS = 4 * 3600


def _duration(seconds: float) -> str:
    for size, name in ((86400, "days"), (3600, "hours"), (60, "minutes"), (1, "seconds")):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {name}"
    return "a second or two"


def _floor_seconds(floor: Floor) -> float:
    model, steps = floor.view.problem.model, elimination(floor.view)
    entries = sum(model.q ** (len(waiting) + 1) for _, waiting in steps) + len(floor.potential)
    words = len(steps) * max(*model.activity, *map(max, model.interaction)).bit_length() / 64
    return (1e-4 * len(steps) + 5e-8 * entries) * (1 + words / 4 + words**2 / 1000)


def announce(claim: Claim, run: Run, repeats: int = 1) -> None:
    """Says how long `repeats` checks like this one should take, or refuses them."""
    paces = claim.method.paces if claim.method else []
    seconds = sum(pace.units * pace.seconds_a_unit for pace in paces)
    if run.spot and paces:
        seconds *= min(1, run.spot / sum(pace.shards for pace in paces))
    seconds = repeats * (seconds + sum(map(_floor_seconds, claim.floors)))
    announce_seconds(seconds, run, ", and longer if many cases are tight")


def announce_seconds(seconds: float, run: Run, proviso: str = "") -> None:
    expected = f"{_duration(seconds)} on one core"
    limit(seconds, MAX_SECONDS, f"seconds: this check would take {expected}")
    run.runner.announce(f"checking should take {expected}{proviso}")
