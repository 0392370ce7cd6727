"""Public plant data, downloaded once and checked against a pinned hash.

The data belongs to its authors: each set's `notes` begin with the credit to give.
"""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from softcore._extras import require
from softcore.data import ProcessData

type Folder = str | PathLike[str] | None

_HOST = "https://raw.githubusercontent.com"
_FORTUNA_FILES = "softsensors/soft-sensor-data/131742bfd332156bb02c27e8f17dcf7d50df88f8"
_FORTUNA = (
    "Fortuna, Graziani, Rizzo and Xibilia, Soft Sensors for Monitoring and Control of "
    "Industrial Processes, 2007"
)


@dataclass(frozen=True)
class _Source:
    path: str
    sha256: str
    credit: str


_SOURCES = {
    "debutanizer.txt": _Source(
        f"{_FORTUNA_FILES}/Debutanizer_Data.txt",
        "8b485aa549465b3eb9443c22fb65ef3306862eb1f16678fdfe0ef7db90fff163",
        _FORTUNA,
    ),
    "sru.csv": _Source(
        f"{_FORTUNA_FILES}/SRU.csv",
        "4b200bef7858438914a06eb82088b3f2e57aa1ff8a7d257b17f0f613650a7de7",
        _FORTUNA,
    ),
    "polymer_reactor.txt": _Source(
        "HamzaKaddour/PolymerMFR/ed89a0efd1630e436d71cb666dfb05075ecf51be/polymer_reactor.txt",
        "9ce637569fea69f546842f7a2df6ce9ac96a711b2072ed64a92f110e79edd58a",
        "APMonitor",
    ),
}


def fetch_debutanizer(*, lab_delay: int = 8, cache: Folder = None) -> ProcessData:
    """Butane in the bottoms of a refinery column: 2,394 rows of 7 tags, 6 minutes apart.

    The authors moved the analyser's results earlier by its delay of 8 rows, which the default
    `lab_delay` puts back. `cache` is the folder for the file; by default, the user's own cache.
    """
    return _fetch("debutanizer.txt", cache, target="y", lab_delay=lab_delay)


def fetch_sulfur(target: str = "y1", *, lab_delay: int, cache: Folder = None) -> ProcessData:
    """H₂S (`"y1"`) or SO₂ (`"y2"`) in a sulfur recovery unit's tail gas: 10,081 rows of 5 tags.

    The file does not say how late results come, so `lab_delay` (in rows) has no default.
    """
    return _fetch("sru.csv", cache, target=target, lab_delay=lab_delay, inputs=["u*"])


def fetch_polymer(*, lab_delay: int | str, cache: Folder = None) -> ProcessData:
    """Melt flow rate of a polypropylene reactor: 2,564 dated rows of 7 tags.

    It has blank readings and slipped decimal points. The file does not say how late results come,
    so `lab_delay` has no default.
    """
    return _fetch("polymer_reactor.txt", cache, target="MFR", lab_delay=lab_delay)


def _fetch(name: str, cache: Folder, **options: Any) -> ProcessData:
    from softcore.data.reader import read

    require("pooch", extra="datasets")
    import pooch

    source = _SOURCES[name]
    url, folder = f"{_HOST}/{source.path}", cache or pooch.os_cache("softcore")
    data = read(pooch.retrieve(url, f"sha256:{source.sha256}", name, folder), **options)
    data.notes.insert(0, f"Data by {source.credit}. Copy from {url}.")
    return data
