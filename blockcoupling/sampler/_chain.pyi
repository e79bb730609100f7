from blockcoupling.sampler.draw import Draw
from blockcoupling.sampler.program import Indices
from blockcoupling.sampler.region import Footprint, Spins

BLANK: int
MAX_TRIES: int

def random_word(stream: int, index: int) -> int: ...

class Moves:
    def __init__(self, draw: Draw, footprint: Footprint, places: Indices, is_random: bool): ...
    def run(
        self, spins: Spins, key: int, first: int, count: int, owners: bytes = ..., owner: int = 0
    ) -> None: ...
    def share(self, key: int, first: int, count: int, strips: int) -> bytes: ...
