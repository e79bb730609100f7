from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings.distances import EliminationTable
from blockcoupling.couplings.fields import FieldTable
from blockcoupling.couplings.greedy import RoundTable, StateTable
from blockcoupling.gibbs.law import Floats

def distances(
    field_table: FieldTable, elimination: EliminationTable, choices: Choices
) -> Floats: ...
def greedy(
    field_table: FieldTable,
    state_table: StateTable,
    round_table: RoundTable,
    budgets: Floats,
    choices: Choices,
) -> Floats: ...
