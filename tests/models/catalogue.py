"""Every regressor, with a small search budget. The shared suites run on each one listed here."""

from softcore.models import LSSVR, PLS, DynamicPLS, KernelOLS, LocalPLS, MovingWindowPLS

# Models that treat rows independently.
ROW_MODELS = [
    PLS(),
    LocalPLS(),
    KernelOLS(n_particles=4, max_iter=2),
    LSSVR(n_particles=4, max_iter=2),
]

# Models that read lags or grades, and so take a ProcessData.
LAGGED_MODELS = [
    DynamicPLS(max_delay=3, population=4, generations=2),
    MovingWindowPLS(max_delay=3, population=4, generations=2),
]

MODELS = ROW_MODELS + LAGGED_MODELS
