import pytest
from run_notebooks import missing_data


def pytest_collection_modifyitems(items):
    """Under nbval, skip a notebook whose data set is missing, and say how to fetch it."""
    reasons = {path: missing_data(path) for path in {item.path for item in items} if path.suffix == ".ipynb"}
    for item in items:
        if reasons.get(item.path):
            item.add_marker(pytest.mark.skip(reasons[item.path]))
