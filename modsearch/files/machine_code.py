"""numba's machine code on disk. A cache that is damaged or cannot be written costs a compilation, nothing more.

This builds on numba's private classes, which is why pyproject.toml caps its version.
"""

import fcntl
import hashlib
import os
import pickle
import platform
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, codegen, compiler

from modsearch import clock
from modsearch.files.cache import announce_compiling, cache_folder

# s. A process that compiles for longer than this is taken to be suspended.
_LONGEST_WAIT = 300.0


def code_folder(sources: Iterable[Path]) -> Path | None:
    """The folder for what these sources compile to on this kind of processor; None if there can be none."""
    digest = hashlib.sha256()
    for source in sources:
        digest.update(source.read_bytes())
    features = numba.config.CPU_FEATURES
    processor = (
        platform.machine(),
        numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name(),
        codegen.get_host_cpu_features() if features is None else features,
    )
    digest.update(repr((processor, sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)).encode())
    try:
        return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()) / f"kernels-{digest.hexdigest()[:16]}"
    except OSError:
        return None


def keep_code(compiled: Any, function: Callable[..., Any], folder: Path | None) -> Any:
    """Give numba's dispatcher or C callback of `function` its cache. The clock stops while it compiles or loads."""
    cache = compiled._cache = _Cache(function, folder)
    usual = compiled.compile

    def compile_(*signature: Any) -> Any:
        with clock.stopped(), numba.core.compiler_lock.global_compiler_lock, cache.turn, _self_contained(function):
            return usual(*signature)

    compiled.compile = compile_
    return compiled


@contextmanager
def _self_contained(function: Callable[..., Any]) -> Iterator[None]:
    """Make the code of `function` call its own copies of the functions that it uses.

    Otherwise it calls whichever copy the process met first. Copies round differently, so the process that compiles
    would find other motions than one that loads the code.
    """
    usual = codegen.CPUCodeLibrary._finalize_final_module

    def finalize(library: Any) -> None:
        for each in library._final_module.functions if library.name == function.__qualname__ else ():
            # The wrapper that Python calls is looked up by its name.
            if each.linkage.name == "linkonce_odr" and each.name.startswith("_ZN") and "_ZN7cpython" not in each.name:
                each.linkage = "internal"
        usual(library)

    codegen.CPUCodeLibrary._finalize_final_module = finalize
    try:
        yield
    finally:
        codegen.CPUCodeLibrary._finalize_final_module = usual


class _Cache(caching.NullCache):
    """One function's code. Of several processes that lack it, one compiles while the others wait for their `turn`."""

    def __init__(self, function: Callable[..., Any], folder: Path | None) -> None:
        name = f"{function.__module__}.{function.__qualname__}"
        self._path = folder and folder / name
        # The folder's name stands for the sources, so an installation in another place finds the same code.
        self._files = _Files(str(folder), name, source_stamp=None)
        self.turn = ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if (found := self._load(signature, context)) is not None:
            return found
        announce_compiling()
        if self._path:
            self.turn.enter_context(_alone(Path(f"{self._path}.lock")))
        return self._load(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._path and not result.library.has_dynamic_globals:
            with suppress(OSError):
                self._files.save(signature, (signature, result._reduce()))

    def _load(self, signature: Any, context: Any) -> Any:
        stored = self._files.load(signature) if self._path else None
        # After an index was lost, its successor may name a file that still holds other code.
        return compiler.CompileResult._rebuild(context, *stored[1]) if stored and stored[0] == signature else None


class _Files(caching.IndexDataCacheFile):
    """An index that cannot be read is empty, and code counts only with its checksum."""

    def _load_index(self) -> Any:
        try:
            return dict(super()._load_index())
        except Exception:  # unpickling damaged bytes can raise anything
            return {}

    def _save_data(self, name: str, data: Any) -> None:
        content = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(hashlib.sha256(content).digest() + content)

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        return pickle.loads(stored[32:]) if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


@contextmanager
def _alone(lock: Path) -> Iterator[None]:
    """Hold the lock, where the file system has locks and its holder lets go in time."""
    with ExitStack() as stack:
        with suppress(OSError):
            lock.parent.mkdir(parents=True, exist_ok=True)
            file, until = stack.enter_context(lock.open("w")), time.monotonic() + _LONGEST_WAIT
            while time.monotonic() < until:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.05)
        yield
