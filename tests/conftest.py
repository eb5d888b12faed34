import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from srlib import datasets

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A test that needs a data set which isn't here is skipped, with the command that fetches it."""
    try:
        return (yield)
    except datasets.MissingData as error:
        pytest.skip(f"{item.name}: {error}")


@pytest.fixture
def reference(request):
    """Values made by other people's programs: see docs/development.md."""
    if not os.environ.get("SRLIB_REFERENCE"):
        pytest.skip(f"{request.node.name}: set SRLIB_REFERENCE to a folder of reference values")
    return Path(os.environ["SRLIB_REFERENCE"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def photo():
    return np.array(datasets.photo("astronaut")[40:232, 130:322])


@pytest.fixture(scope="session")
def faces():
    return datasets.load("orl", "s05")
