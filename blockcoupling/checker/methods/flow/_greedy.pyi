import numpy as np
from numpy.typing import NDArray

def settle(
    spins: NDArray[np.uint8],
    weight: NDArray[np.float64],
    pattern: NDArray[np.int32],
    link: NDArray[np.float64],
    row: NDArray[np.float64],
    first_fibre: NDArray[np.int32],
    first_member: NDArray[np.int32],
    members: NDArray[np.int32],
    share: NDArray[np.float64],
    budget: NDArray[np.float64],
    fields: NDArray[np.float64],
    settled: NDArray[np.uint8],
) -> None: ...
