import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "softcore",
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("softcore")

# A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public plant files that SOFTCORE_DATA names."""
    folder = os.environ.get("SOFTCORE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SOFTCORE_DATA does not name a folder of the public plant files")
    return Path(folder)
