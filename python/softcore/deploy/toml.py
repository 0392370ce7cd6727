"""Settings files, in which a misspelt key is an error."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

_KINDS = {
    str: "text",
    bool: "true or false",
    dict: "a table",
    list: "a list",
    int: "a whole number",
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a TOML file: {error}.") from None


def checked(
    table: Any, where: str, kinds: Mapping[str, type], needed: Collection[str] = ()
) -> dict[str, Any]:
    """`table`, once its keys are all in `kinds`. No message shows a value, which may be secret."""
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table.")
    for key, value in table.items():
        if key not in kinds:
            raise ValueError(f"{where} has no setting {key!r}; it takes {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise ValueError(f"{where}: {key} must be {_KINDS[kinds[key]]}.")
    if missing := [key for key in needed if key not in table]:
        raise ValueError(f"{where} needs {', '.join(missing)}.")
    return table
