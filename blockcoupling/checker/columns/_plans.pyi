from blockcoupling.checker.columns.plans import Effort, Singles
from blockcoupling.checker.states import Floats, Ints

MAX_STATES: int
LANES: int

def by_moves(
    factors: Floats,
    rows: Ints,
    weights: Floats,
    common: Singles,
    far: tuple[Ints, Singles],
    near: tuple[Ints, Singles],
    stretch: float,
    dearest: float,
    effort: Effort,
    typical: Singles,
) -> Singles: ...
def by_fibres(
    factors: Floats,
    rows: Ints,
    weights: Floats,
    first_member: Ints,
    members: Ints,
    costs: Singles,
    dearest: float,
) -> Singles: ...
