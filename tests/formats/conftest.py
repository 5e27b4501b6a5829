import json

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text as it is, or anything else as JSON, and return the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    return save
