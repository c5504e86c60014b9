"""Reference data that lies beside the checkout and is not part of the project."""

import json
import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    """The path of a shared file; without it, the calling test skips, or fails if `.ci/run` saw the folder."""
    path = SHARED / name
    if not path.exists():
        stop = pytest.fail if os.environ.get("MODSEARCH_NEEDS_SHARED") else pytest.skip
        stop(f"needs ../shared/{name}, which is not part of the repository")
    return path


def reference(name):
    return json.loads(shared(f"reference/{name}.json").read_text(encoding="utf-8"))
