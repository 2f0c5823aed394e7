import itertools

import pytest

from harness import Workspace


@pytest.fixture
def workspace(tmp_path):
    """Saves a model in a fresh folder."""
    numbers = itertools.count()
    return lambda model, **save_options: Workspace(tmp_path / str(next(numbers)), model, **save_options)
