"""scikit-learn estimators whose arithmetic is in Rust."""

from softcore.models.bagged_networks import BaggedNetworks
from softcore.models.drift_gp import DriftBlend, DriftGP
from softcore.models.dynamic_gpr import DynamicGPR
from softcore.models.dynamic_pls import DynamicPLS
from softcore.models.gaussian_process import GaussianProcess
from softcore.models.kernel_ols import KernelOLS
from softcore.models.kernel_pca import KernelPCA
from softcore.models.kpca_bagging import KPCABagging
from softcore.models.lm_network import LMNetwork
from softcore.models.local_pls import LocalPLS
from softcore.models.lssvr import LSSVR
from softcore.models.moving_window_pls import MovingWindowPLS
from softcore.models.pca_selector import PCASelector
from softcore.models.per_grade import PerGrade
from softcore.models.pls import PLS

__all__ = [
    "LSSVR",
    "PLS",
    "BaggedNetworks",
    "DriftBlend",
    "DriftGP",
    "DynamicGPR",
    "DynamicPLS",
    "GaussianProcess",
    "KPCABagging",
    "KernelOLS",
    "KernelPCA",
    "LMNetwork",
    "LocalPLS",
    "MovingWindowPLS",
    "PCASelector",
    "PerGrade",
]
