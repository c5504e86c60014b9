"""The `modsearch` program. Commands import what they need when they run, so that start-up stays short."""

import gc
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import typer

from modsearch import __version__
from modsearch.errors import ModsearchError, ModsearchWarning

# Each is the function `command` in the file of that name.
COMMANDS = (
    "search", "kit", "evaluate", "analyze", "count", "list", "init", "check", "schema", "export", "show", "report",
    "view", "muscle-arm", "push-recovery", "fit-step",
)  # fmt: skip


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """The program with these commands."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def about(
        version: bool = typer.Option(False, "--version", callback=_show_version, help="Print the version."),
    ) -> None:
        """Find the best serial arm that a set of robot modules can build."""

    for name in commands:
        app.command(name)(import_module(f"modsearch.cli.{name.replace('-', '_')}").command)
    return app


def main(arguments: list[str]) -> int:
    """Run one command and return its exit status: 0 for an answer, 2 for bad input."""
    named = tuple(name for name in arguments[:1] if name in COMMANDS)
    with warnings.catch_warnings():
        warnings.simplefilter("default", ModsearchWarning)
        warnings.showwarning = _show_warning
        try:
            build_app(named or COMMANDS)(arguments, prog_name="modsearch")
        except SystemExit as stop:
            return int(stop.code or 0)
        except ModsearchError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        except OSError as error:
            print(f"error: {error.filename or 'output'}: {error.strerror or error}", file=sys.stderr)
            return 2
    return 0


def run() -> None:
    """The console script."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # The matrices are tiny, and starting a pool of BLAS threads costs more than it gains.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Imports make many objects and no garbage; collecting among them is a fifth of a short command's time.
    gc.set_threshold(200_000)
    status = main(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"modsearch {__version__}")
        raise typer.Exit


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    from modsearch.files.output import tell

    tell(f"warning: {message}")
