"""Ways to damage a model file. All but `flipped` on the whole file leave its checksums valid."""

import io
import json
import math
import zipfile

import msgpack
import numpy as np

NUMBERS = {
    int: [0, 1, 2, 7, 1000, 10**6, 2**27, 2**31, 2**40, 2**63, 2**64 - 1],
    float: [0.0, -1.0, 1e-300, 1e-9, 1e12, 1e300, -1e300, math.inf, -math.inf, math.nan],
}
STRANGERS = [None, True, -1, 0.5, "text", [], [[]], {}]


def members(saved):
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_index(saved, edit):
    """The file once `edit` has changed its JSON in place."""
    parts = members(saved)
    edit(index := json.loads(parts["sensor.json"]))
    return zipped(parts | {"sensor.json": json.dumps(index)})


def attributes(index):
    """The sensor's attributes in that JSON, as [name, value] pairs."""
    return index["sensor"]["model"][1]["dict"]


def with_engine(saved, edit):
    """The file once `edit` has changed the event loop's state in place."""
    parts = members(saved)
    name = f"{dict(attributes(json.loads(parts['sensor.json'])))['_engine']['engine']}.npy"
    edit(state := msgpack.unpackb(np.load(io.BytesIO(parts[name])), strict_map_key=False))
    return zipped(parts | {name: npy(np.frombuffer(msgpack.packb(state), np.uint8))})


def damaged(saved, random):
    """The file with one piece of damage, and a note of what that was."""
    notes, kind = [], random.random()

    def edit(tree):
        notes.append(_change_a_branch(tree, random))

    if kind < 0.6:
        return with_engine(saved, edit), f"engine {notes[0]}"
    if kind < 0.8:
        return with_index(saved, edit), f"index {notes[0]}"
    if kind < 0.85:
        return flipped(saved, random), "bytes of the zip"
    parts = members(saved)
    name = random.choice(list(parts))
    if kind < 0.9 or name == "sensor.json":
        return zipped(parts | {name: flipped(parts[name], random)}), f"bytes of {name}"
    array = np.load(io.BytesIO(parts[name]))
    shapes = [array.ravel()[1:], array.ravel()[:0], array[None], array.T, np.tile(array, 2)]
    values = [np.full(array.shape, value) for value in (0, -1, 2**40, 1e300, np.nan, "text")]
    pick = random.randrange(len(arrays := shapes + values))
    return zipped(parts | {name: npy(arrays[pick])}), f"array {name}, change {pick}"


def flipped(content, random):
    content = bytearray(content)
    for _ in range(random.choice([1, 1, 4])):
        # Headers are at the ends.
        reach = random.choice([min(128, len(content)), len(content)])
        content[random.randrange(-reach, reach)] = random.randrange(256)
    return bytes(content[: random.choice([None, None, None, random.randrange(len(content))])])


def _change_a_branch(tree, random):
    """Each field is as likely as any other, however long the lists that hold it."""
    places = {}

    def walk(parent, path):
        keys = parent if isinstance(parent, dict) else range(len(parent))
        if isinstance(parent, list) and len(parent) > 40:
            keys = [0, random.randrange(len(parent)), len(parent) - 1]
        for key in keys:
            child = parent[key]
            is_pair = isinstance(child, list) and len(child) == 2 and isinstance(child[0], str)
            name = f"{path}/{key if isinstance(key, str) else child[0] if is_pair else '*'}"
            places.setdefault(name, []).append((parent, key))
            if isinstance(child, dict | list):
                walk(child, name)

    walk(tree, "")
    path = random.choice(list(places))
    parent, key = random.choice(places[path])
    old = parent[key]
    if random.random() < 0.03:
        del parent[key]
        return f"{path} deleted"
    choices = STRANGERS
    if type(old) in NUMBERS and random.random() < 0.9:
        choices = [*NUMBERS[type(old)], old // 2, min(old + 1, 2**64 - 1)]
    elif isinstance(old, list | bytes) and random.random() < 0.9:
        choices = [old[:0], old[1:], old[::-1], old + old]
    parent[key] = random.choice(choices)
    return f"{path} = {parent[key]!r:.30}"
