"""Every regressor, with a small search budget. The shared suites run on each one listed here."""

from softcore.models import LSSVR, KernelOLS

# Models that treat rows independently.
ROW_MODELS = [
    KernelOLS(n_particles=4, max_iter=2),
    LSSVR(n_particles=4, max_iter=2),
]

# Models that read lags or grades, and so take a ProcessData.
LAGGED_MODELS = []

MODELS = ROW_MODELS + LAGGED_MODELS
