"""scikit-learn estimators whose arithmetic is in Rust."""

from softcore.models.dynamic_pls import DynamicPLS
from softcore.models.kernel_ols import KernelOLS
from softcore.models.local_pls import LocalPLS
from softcore.models.lssvr import LSSVR
from softcore.models.moving_window_pls import MovingWindowPLS
from softcore.models.pls import PLS

__all__ = [
    "LSSVR",
    "PLS",
    "DynamicPLS",
    "KernelOLS",
    "LocalPLS",
    "MovingWindowPLS",
]
