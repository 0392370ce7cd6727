"""Every regressor, with a small search budget. The shared suites run on each one listed here."""

# Models that treat rows independently.
ROW_MODELS = [
]

# Models that read lags or grades, and so take a ProcessData.
LAGGED_MODELS = [
]

MODELS = ROW_MODELS + LAGGED_MODELS
