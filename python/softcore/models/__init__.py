"""scikit-learn estimators whose arithmetic is in Rust."""

from softcore.models.kernel_ols import KernelOLS
from softcore.models.lssvr import LSSVR

__all__ = [
    "LSSVR",
    "KernelOLS",
]
