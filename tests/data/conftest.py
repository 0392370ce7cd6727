from itertools import count
from pathlib import Path
from textwrap import dedent

import pytest

import softcore


@pytest.fixture(scope="session")
def exports():
    return Path(__file__).parent / "exports"


@pytest.fixture(scope="session")
def clean(exports):
    return softcore.read(exports / "clean_tags.csv")


@pytest.fixture
def write(tmp_path):
    """Writes text, less its indent, to a new file."""
    numbers = count(1)

    def write(text, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"file{next(numbers)}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dedent(text).removeprefix("\n").encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    """`softcore.read`, with the text of each file in place of its path."""
    return lambda *texts, **options: softcore.read(*map(write, texts), **options)
