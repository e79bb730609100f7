import numpy as np
from numpy.typing import NDArray

from blockcoupling.sampler.draw import Draw
from blockcoupling.sampler.region import Region

BLANK: int

def random_word(stream: int, index: int) -> int: ...

class Moves:
    def __init__(self, draw: Draw, region: Region) -> None: ...
    def run(
        self,
        spins: NDArray[np.uint8],
        key: int,
        first: int,
        count: int,
        owners: bytes | None = None,
        owner: int = 0,
    ) -> None: ...
    def share(self, key: int, first: int, count: int, strips: int) -> bytes: ...
