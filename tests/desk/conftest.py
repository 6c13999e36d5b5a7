import shutil

import pytest
from desks import Desk


@pytest.fixture(scope="session")
def scored_once(trained_once, tmp_path_factory):
    root = shutil.copytree(trained_once, tmp_path_factory.mktemp("desk") / "workspace")
    return Desk(root).crawl(400)


@pytest.fixture
def desk(scored_once, tmp_path):
    """400 scored articles, of which many need review."""
    desk = Desk(shutil.copytree(scored_once.store.root, tmp_path / "copy" / "workspace"))
    desk.truth = dict(scored_once.truth)
    return desk
