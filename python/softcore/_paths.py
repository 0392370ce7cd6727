"""Paths that stand for several files."""

import glob
import re
from pathlib import Path


def matching_files(pattern: str) -> list[tuple[Path, str | None]]:
    """The files that a path with `{batch}` or `*` stands for, each with its batch."""
    path = Path(pattern).expanduser()
    if path.exists() or not re.search(r"\{batch\}|\*", pattern):
        return [(path, None)]
    parts = re.split(r"(\{batch\}|\*)", path.as_posix())
    wild = {"*": "[^/]*", "{batch}": "(?P<batch>[^/]+)"}
    shape = "".join(wild.get(part, re.escape(part)) for part in parts)
    head, first, tail = shape.partition(wild["{batch}"])
    shape = head + first + tail.replace(wild["{batch}"], "(?P=batch)")
    found = glob.glob("".join("*" if part in wild else glob.escape(part) for part in parts))  # noqa: PTH207
    matches = [m for name in found if (m := re.fullmatch(shape, Path(name).as_posix(), re.I))]
    if not matches:
        raise FileNotFoundError(f"No file matches {pattern}.")
    matches.sort(key=lambda match: re.sub(r"\d+", lambda run: run[0].zfill(20), match[0]))
    return [(Path(match[0]), match.groupdict().get("batch")) for match in matches]
