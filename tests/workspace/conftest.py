import pytest
from workspace.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk.at(tmp_path)
