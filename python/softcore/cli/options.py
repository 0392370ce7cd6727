"""The reader's arguments and options, for every command that takes plant files.

@click.command()
@reader_options
def fit(files: PlantFiles, ...):
    data = files.read()
"""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from softcore.data import ProcessData


def _length(_: click.Context, __: click.Parameter, text: str | None) -> int | float | str | None:
    """A count, a number, or a duration like 3h."""
    if text is None or not re.fullmatch(r"-?\d*\.?\d+", text):
        return text
    return float(text) if "." in text else int(text)


def _names(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    """Names given one at a time or with commas between. `\\,` is a comma in a name."""
    names = [name for text in texts for name in re.split(r"(?<!\\),", text)]
    return [name.replace("\\,", ",").strip() for name in names if name.strip()] or None


def _pairs(
    _: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]] | None:
    pairs: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"{text!r} must be written {option.metavar}.")
        pairs.setdefault(name, []).append(value)
    return pairs or None


_NAMES: dict[str, Any] = {"multiple": True, "callback": _names}
_PAIRS: dict[str, Any] = {"multiple": True, "callback": _pairs}
_LENGTH: dict[str, Any] = {"metavar": "TIME", "callback": _length}
_OPTIONS: dict[str, dict[str, Any]] = {
    "target": {"metavar": "NAME", "help": "The lab result to estimate."},
    "lab_delay": {**_LENGTH, "help": "How long a result takes: 3h, or a count of rows."},
    "inputs": {**_NAMES, "metavar": "A,B", "help": "The tags to keep; * matches anything."},
    "period": {**_LENGTH, "help": "Make rows this far apart, from the last readings."},
    "batch": {"metavar": "NAME", "help": "The column that holds the batch."},
    "grade": {"metavar": "NAME", "help": "The column that holds the product grade."},
    "missing": {**_NAMES, "metavar": "A,B", "help": "Numbers that stand for no reading."},
    "encoding": {"metavar": "NAME", "help": "Of text files, if not UTF-8: cp1252, gbk, utf-16."},
    "timezone": {"metavar": "ZONE", "help": "Of the plant's clocks: Europe/Berlin."},
    "dayfirst": {"default": None, "help": "How to read 03/04/2024."},
    "decimal": {"metavar": "MARK", "help": "The decimal mark: . or ,"},
    "header_row": {"type": int, "metavar": "LINE", "help": "The line of names; 0 for none."},
    "good_quality": {**_NAMES, "metavar": "A,B", "help": "The quality of a good reading."},
    "columns": {
        **_PAIRS,
        "metavar": "ROLE=NAME",
        "help": "The column for time, sampled_at, reported_at, tag, value or quality.",
    },
    "where": {**_PAIRS, "metavar": "NAME=VALUE", "help": "Keep only such rows."},
    "sheet": {"metavar": "NAME", "help": "The workbook's sheet of tags."},
    "lab_sheet": {"metavar": "NAME", "help": "The workbook's sheet of labs."},
    "max_carry": {**_LENGTH, "help": "How long a reading logged on change stands."},
    "max_gap": {"type": float, "metavar": "N", "help": "Periods that make a gap.  [default: 5]"},
}


@dataclass(frozen=True)
class PlantFiles:
    """The files on the command line, and those of the reader's options that were given."""

    tags: str
    lab: str | None
    options: dict[str, Any]

    def read(self, **defaults: Any) -> ProcessData:
        """The files' data. `defaults` stand in for options that the user did not give."""
        from softcore.data.reader import read

        try:
            return read(self.tags, self.lab, **defaults | self.options)
        except ValueError as error:
            raise ValueError(with_flags(str(error))) from None


def reader_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command TAGS [LAB] and the reader's options. It receives them as `files`."""

    @functools.wraps(command)
    def with_files(*args: Any, tags: str, lab: str | None, **rest: Any) -> Any:
        given = {name: value for name in _OPTIONS if (value := rest.pop(name)) is not None}
        return command(*args, files=PlantFiles(tags, lab, given), **rest)

    for name, settings in reversed(_OPTIONS.items()):
        flag = "--dayfirst/--monthfirst" if name == "dayfirst" else _flag(name)
        click.option(flag, name, **settings)(with_files)
    click.argument("lab", required=False)(with_files)
    return click.argument("tags")(with_files)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def with_flags(message: str) -> str:
    """A message from the reader, with `option=` spelt as on the command line."""

    def pairs(match: re.Match[str]) -> str:
        found = re.findall(r"'([^']*)': (\w+)", match[2])
        return " ".join(f"{_flag(match[1])} {name}={value}" for name, value in found)

    message = message.replace("dayfirst=True", "--dayfirst").replace(
        "dayfirst=False", "--monthfirst"
    )
    message = re.sub(r"\b(columns|where)=\{(.*?)\}", pairs, message)
    option = rf"(?<![\w'/-])(?:({'|'.join(_OPTIONS)})=(?=([\w'-])?)|(lab_delay|max_gap)\b)"
    return re.sub(option, lambda m: _flag(m[1] or m[3]) + (" " if m[2] else ""), message)
