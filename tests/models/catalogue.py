"""Every regressor, with a small search budget. The shared suites run on each one listed here."""

from softcore.models import (
    LSSVR,
    PLS,
    BaggedNetworks,
    DriftBlend,
    DriftGP,
    DynamicGPR,
    DynamicPLS,
    GaussianProcess,
    KernelOLS,
    KPCABagging,
    LMNetwork,
    LocalPLS,
    MovingWindowPLS,
    PerGrade,
)

# Models that treat rows independently.
ROW_MODELS = [
    PLS(),
    LocalPLS(),
    GaussianProcess(max_steps=10),
    KernelOLS(n_particles=4, max_iter=2),
    LSSVR(n_particles=4, max_iter=2),
    LMNetwork(),
    BaggedNetworks(hidden=3, n_estimators=3, max_iter=10),
    KPCABagging(hidden=3, n_estimators=3, max_iter=10),
]

# Models that read lags or grades, and so take a ProcessData.
LAGGED_MODELS = [
    DriftBlend(max_steps=6, max_draws=2, max_labs=100),
    DriftGP(max_steps=6, max_labs=100),
    DynamicGPR(max_order=2, max_rows=60, max_steps=5),
    DynamicPLS(max_delay=3, population=4, generations=2),
    MovingWindowPLS(max_delay=3, population=4, generations=2),
    PerGrade(PLS()),
]

MODELS = ROW_MODELS + LAGGED_MODELS
