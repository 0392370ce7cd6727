"""Packages that come with an extra."""

from importlib.util import find_spec


def require(package: str, *, extra: str) -> None:
    """Fail with the install command, if `package` is missing."""
    if find_spec(package) is None:
        raise ModuleNotFoundError(f"This needs {package}: pip install 'softcore[{extra}]'.")
