import pytest
from store.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk.at(tmp_path)
