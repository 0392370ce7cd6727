import json

import pytest
from click.testing import CliRunner

from softcore import SoftSensor
from softcore.cli import main
from softcore.models import MovingWindowPLS
from tests.deploy.plant import small_plant


@pytest.fixture
def plant():
    """The history, and what follows it."""
    return small_plant().split(300)


@pytest.fixture
def model(plant, tmp_path):
    """The file of a sensor that learns from each lab."""
    learner = MovingWindowPLS([(0, 2)] * 3, n_components=3, window=40)
    SoftSensor(learner).fit(plant[0]).save(path := tmp_path / "model.softcore")
    return path


@pytest.fixture
def softcore():
    """Runs the command line in this process."""

    def invoke(*arguments, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        if arguments[0] == "run":
            result.answers = list(map(json.loads, result.stdout.splitlines()))
        return result

    return invoke
