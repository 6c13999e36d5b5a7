from pathlib import Path

import pytest

from newsbayes.formats.files import discover
from newsbayes.formats.records.notices import summarise
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.sources.reading import read_rows


@pytest.fixture(scope="session")
def read():
    """Reads a file or a folder into a list of rows."""

    def read(path, limits=None, **options):
        return [
            row
            for file in discover([path])
            for row in read_rows(file, ReadOptions(**options), limits or Limits())
        ]

    return read


@pytest.fixture(scope="session")
def notices():
    """Reads a file or a folder, and gives the notices that a workspace with these classes gets."""

    def notices(path, classes=(), **options):
        found = []
        for file in discover([path]):
            list(read_rows(file, ReadOptions(**options), Limits(), notices=found))
        return list(summarise(found, classes))

    return notices


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a file in the test's folder."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[3] / "shared"
    if not (folder / "inputs").is_dir():
        pytest.skip("needs real news files in ../shared, which may not be redistributed")
    return folder
