import numpy as np
from numpy.typing import NDArray

def bound(
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    far: NDArray[np.float64],
    cost: NDArray[np.float64],
    extra: NDArray[np.float32] | None,
    worst: NDArray[np.float64],
    margin: float,
    first_member: NDArray[np.int32],
    members: NDArray[np.int32],
    guide: NDArray[np.float64],
    typical: NDArray[np.float64] | None,
    goal: float,
    bounds: NDArray[np.float64],
) -> None: ...
