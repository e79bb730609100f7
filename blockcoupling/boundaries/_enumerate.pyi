from collections.abc import Sequence

from blockcoupling.boundaries.tree import Choices, Level

def following_cases(
    first: Sequence[int], count: int, all_tied: int, levels: Sequence[Level]
) -> Choices: ...
