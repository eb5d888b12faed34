"""What the tests and the docstrings' examples share."""

import pytest

import srlib


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory, doctest_namespace):
    """Tests find the user's data, but build their own indexes."""
    doctest_namespace["srlib"] = srlib
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SRLIB_DATA", str(srlib.datasets.data_folder()))
        patch.setenv("SRLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
