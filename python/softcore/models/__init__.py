"""scikit-learn estimators whose arithmetic is in Rust."""

__all__: list[str] = []
