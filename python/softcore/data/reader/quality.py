"""Which readings a historian or a lab system marks as not to be used."""

import polars as pl

from softcore.data.reader import words
from softcore.data.reader.cells import is_number

_OPC = words.Words("opc(?!ua).* qualitydetail dataintegrity")
_GOOD_CODE = {"validity": 1, "good": 1, "confidence": 100, "questionable": 0, "statuscode": 0}


def is_bad(cells: pl.Series, name: str, good: list[str], source: str, *, lab: bool) -> pl.Series:
    """Where a quality column called `name` rejects the reading. A blank rejects nothing."""
    flags = cells.drop_nulls()
    if len(flags):  # most are like the first, and comparing is quicker than hashing
        flags = flags.head(1).append(flags.filter(flags != flags[0]).unique(maintain_order=True))
    rejected = [flag for flag in flags if _rejects(str(flag).strip(' "'), name, good, source, lab)]
    return cells.is_in(pl.Series(rejected, dtype=cells.dtype).implode()).fill_null(False)


def _code(flag: str) -> float | str:
    try:
        return float(int(flag, 16)) if flag.startswith("0x") else float(flag.replace(",", "."))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(words.fold(flag), words.fold(flag))


def _rejects(flag: str, name: str, good: list[str], source: str, lab: bool) -> bool:
    code = _code(flag)
    if not flag:
        return False
    if flag[0] in "<>≤≥" or name in words.QUALIFIER or flag == "=":
        return flag[0] in "<>≤≥"  # the number beside it is only a limit
    if lab and name in words.UNUSABLE:
        return code in (1, -1) or flag in words.YES or flag in words.WITHDRAWN
    if lab and name in words.USABLE:
        return code == 0 or flag in words.NO or (flag in words.WITHDRAWN and flag not in words.YES)
    if lab:
        return flag in words.WITHDRAWN
    if name in _OPC and isinstance(code, float):
        return not 192 <= code % 256 < 224  # the low bits only qualify "good"
    if good and words.key(name) != "questionable":  # that flag only adds to another
        return code not in map(_code, good)
    if isinstance(code, float) and words.key(name) in _GOOD_CODE:
        return code != _GOOD_CODE[words.key(name)]
    if not is_number(flag) and (flag in words.GOOD or flag in words.BAD):
        return flag not in words.GOOD
    raise ValueError(
        f"{source}: column {name!r} has the quality {flag[:40]!r}, and historians differ on what "
        "is good (192 in OPC, 0 in Wonderware, 100 in PHD). "
        "Pass good_quality= with the good values."
    )
