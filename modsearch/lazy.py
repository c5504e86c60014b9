"""Public names that a type checker sees at once, and that Python imports on first use."""

import ast
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, source: str) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__` for the package whose `__init__.py` is at `source`.

    The names are those that the file imports as `from home import name as name`, under `if TYPE_CHECKING`.
    """
    with open(source, "rb") as file:
        imports = [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: str(node.module) for node in imports for alias in node.names if alias.asname == alias.name}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return list(homes), load, lambda: sorted(homes)
