"""Reference data that lies beside the checkout and is not part of the project."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    """The path of a shared file; skips the calling test where it is absent."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, which is not part of the repository")
    return path


def reference(name):
    return json.loads(shared(f"reference/{name}.json").read_text(encoding="utf-8"))
