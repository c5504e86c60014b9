"""Users' metrics named on the command line, as `module:function` or `file.py:function`."""

import importlib
import os
import runpy
import sys
from contextlib import redirect_stdout

import cloudpickle

from modsearch.errors import ModsearchError, suggest
from modsearch.metrics.custom import Metric


def named_metric(text: str) -> str | Metric:
    """The metric that `text` names; `max:` before a function says that higher is better. This runs its file."""
    sense, _, rest = text.strip().partition(":")
    if sense.lower() not in ("max", "min") or ":" not in rest:
        sense, rest = "", text.strip()
    source, _, name = rest.rpartition(":")
    if not source:
        return name
    # A local file is run and not imported, so that its functions travel to the workers by value.
    local = next((path for path in (source, f"{source}.py") if os.path.isfile(path)), None)
    if local is None and source.endswith(".py"):
        raise ModsearchError(f"{source}: no such file")
    folder, known = os.path.dirname(os.path.abspath(local or source)), set(sys.modules)
    sys.path.append(folder)
    try:
        with redirect_stdout(sys.stderr):
            names = (
                runpy.run_path(local, run_name="modsearch_metric") if local else vars(importlib.import_module(source))
            )
    except (Exception, SystemExit) as error:
        raise ModsearchError(f"{source}: cannot be loaded: {type(error).__name__}: {error}") from error
    # So do the files beside it that it imports.
    for new in set(sys.modules) - known:
        beside = os.path.join(folder, new.partition(".")[0])
        if (getattr(sys.modules[new], "__file__", None) or "").startswith((f"{beside}.py", beside + os.sep)):
            cloudpickle.register_pickle_by_value(sys.modules[new])
    if name not in names:
        functions = [key for key, value in names.items() if callable(value) or isinstance(value, Metric)]
        raise ModsearchError(f"{source}: has no function '{name}'; {suggest(name, functions)}")
    found = names[name]
    metric = found if isinstance(found, Metric) else Metric(found)
    return Metric(metric.function, sense.lower() == "max" if sense else metric.higher_is_better, name)
