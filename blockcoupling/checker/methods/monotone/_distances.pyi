import numpy as np
from numpy.typing import NDArray

def settle(
    left: NDArray[np.float64],
    right: NDArray[np.float64],
    cap: NDArray[np.float64],
    share: NDArray[np.float64],
    total: float,
    settled: NDArray[np.uint8],
) -> None: ...
