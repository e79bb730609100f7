from blockcoupling.columns.coupler import Care
from blockcoupling.gibbs.law import Floats, Table

MAX_STATES: int
BLOCK: int
MEASURES: int

def by_moves(
    factors: Floats,
    rows: Table,
    weights: Floats,
    common: Table,
    typical: Table,
    far: tuple[Table, Table],
    near: tuple[Table, Table],
    stretch: float,
    dearest: float,
    care: Care,
) -> Table: ...
def by_fibres(
    factors: Floats,
    rows: Table,
    weights: Floats,
    first_member: Table,
    members: Table,
    cost: Table,
    dearest: float,
) -> Table: ...
def product(edges: Floats, weights: Floats) -> Floats: ...
