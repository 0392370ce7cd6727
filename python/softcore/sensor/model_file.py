"""The model file: a zip of `sensor.json` and the `.npy` arrays that it names.

Reading one builds only softcore's own classes and plain data, so it never runs code.
"""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np
from sklearn.base import BaseEstimator

from softcore import _core, models
from softcore.sensor.inspection import try_out

FORMAT = 1
_INDEX = "sensor.json"


def write(sensor: Any, path: str | PathLike[str], also: tuple[type, ...]) -> None:
    """Save `sensor`, which is made of plain data, softcore's models and the classes in `also`."""
    with replacing(path) as file:
        pack(sensor, file, also)


def read(path: str | PathLike[str], also: tuple[type, ...]) -> Any:
    """The inverse of `write`."""
    with Path(path).open("rb") as file:
        return unpack(file, os.fspath(path), also)


def pack(sensor: Any, file: IO[bytes], also: tuple[type, ...]) -> None:
    """Write to an open file. The same sensor always gives the same bytes."""
    arrays: list[np.ndarray[Any, Any]] = []
    index = {"format": FORMAT, "sensor": _encode(sensor, arrays, _classes(also))}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index, indent=1, allow_nan=False))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def unpack(file: IO[bytes], name: str, also: tuple[type, ...]) -> Any:
    """The inverse of `pack`. Messages call the file `name`."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = _members(archive, file.seek(0, os.SEEK_END))
        index = json.loads(members.pop(_INDEX))
        if (version := index["format"]) == FORMAT:
            sensor = _decode(index["sensor"], members, _classes(also))
            try_out(sensor)
            return sensor
        newer = version > FORMAT
    except (Exception, _core.PanicException) as error:
        # Damage shows as nearly any error, from zipfile, zlib, json, NumPy or the core.
        raise ValueError(
            f"{name} is not a softcore model file, or is cut short or damaged ({error!s:.200})."
        ) from error
    advice = "comes from a newer softcore: upgrade to open it" if newer else "is unknown"
    raise ValueError(f"{name} has format version {version}, which {advice}.")


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid4().hex[:8]}")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _members(archive: zipfile.ZipFile, size: int) -> dict[str, bytes]:
    """Each member's content, which together is never much more than the file's `size`."""
    listed = archive.infolist()
    if sum(member.file_size for member in listed) > 20 * size + 2**20:
        raise ValueError("it unpacks to far more than its size")
    # With any other method, zipfile unpacks first and looks at the stated size afterwards.
    if {member.compress_type for member in listed} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("it is compressed by a method other than deflate")
    return {member.filename: archive.open(member).read(member.file_size + 1) for member in listed}


def _classes(also: tuple[type, ...]) -> dict[str, type]:
    public = [getattr(models, name) for name in models.__all__]
    return {kind.__name__: kind for kind in (*public, *also) if isinstance(kind, type)}


def _encode(value: Any, arrays: list[np.ndarray[Any, Any]], classes: dict[str, type]) -> Any:
    """JSON for `value`. Each JSON object has one key, which says what it stands for."""

    def encode(part: Any) -> Any:
        return _encode(part, arrays, classes)

    def stored(array: Any) -> int:
        arrays.append(np.asarray(array))
        return len(arrays) - 1

    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": encode(value.tolist())}
        case np.ndarray():
            return {"array": stored(value)}
        case np.generic():
            return {"scalar": stored(value)}
        case float() if not np.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [encode(item) for item in value]
        case tuple():
            return {"tuple": encode(list(value))}
        case dict():
            return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
        case timedelta():
            return {"seconds": value.total_seconds()}
        case np.random.RandomState() | np.random.Generator():
            return None  # only `fit` draws numbers, and this one has been drawn from
        case _core.Engine():
            return {"engine": stored(np.frombuffer(value.state(), np.uint8))}
        case BaseEstimator() if classes.get(type(value).__name__) is type(value):
            return {"model": [type(value).__name__, encode(vars(value))]}
    raise ValueError(
        f"{type(value).__name__} is not part of softcore, and a model file holds no code. "
        "Save this sensor with pickle instead."
    )


def _decode(value: Any, members: dict[str, bytes], classes: dict[str, type]) -> Any:
    def decode(part: Any) -> Any:
        return _decode(part, members, classes)

    def stored(number: int) -> Any:
        # Each array is handed out once, or a short index could ask for it a million times.
        content = members.pop(f"{number}.npy")
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        if max(array.shape, default=0) > len(content):
            raise ValueError(f"array {number} is longer than its content")
        return array

    match value:
        case list():
            return [decode(item) for item in value]
        case {"objects": items}:
            return np.array(decode(items), dtype=object)
        case {"array": number}:
            return stored(number)
        case {"scalar": number}:
            return stored(number)[()]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": pairs}:
            return {decode(key): decode(item) for key, item in pairs}
        case {"seconds": seconds}:
            return timedelta(seconds=seconds)
        case {"engine": number}:
            return _core.Engine(stored(number).tobytes())
        case {"model": [name, state]}:
            model: Any = object.__new__(classes[name])
            vars(model).update(decode(state))
            return model
        case dict():
            raise ValueError(f"unknown entry {list(value)}")
    return value
