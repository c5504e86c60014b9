"""What `push-recovery` and `fit-step` share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from modsearch.errors import ModsearchError

if TYPE_CHECKING:
    from modsearch.biomech.push_recovery.step import Step
    from modsearch.robot.database import Database

HeightOption = Annotated[float, typer.Option("--height", metavar="M", help="The walker's height.")]
MassOption = Annotated[float, typer.Option("--mass", metavar="KG", help="The walker's mass.")]
PlaceOption = Annotated[
    str, typer.Option("--place", metavar="pelvis|middle-trunk|upper-trunk", help="Where the push acts.")
]
RefineOption = Annotated[
    int, typer.Option("--refine", metavar="N", help="Multiply the mesh's 18 intervals, by 4 at most.")
]
ModulesOption = Annotated[
    str | None, typer.Option("--db", metavar="DB", help="Rank this database's joint modules for hip, knee and ankle.")
]
ShareOption = Annotated[
    str | None,
    typer.Option(
        "--share",
        metavar="FRACTION",
        help="The share of the torque that the modules supply, as 0.3 or 30%; all of it if absent.",
    ),
]
FolderOption = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="FOLDER",
        help="Where plots, animation and CSV go; a new folder here if absent, and nowhere with --json.",
    ),
]
NoFilesOption = Annotated[bool, typer.Option("--no-files", help="Print the results and write nothing.")]


class Delivery:
    """Prints and writes a command's results. It checks its options when it is made, before the slow part."""

    def __init__(
        self, command: str, db: str | None, share: str | None, out: Path | None, no_files: bool, as_json: bool
    ) -> None:
        from modsearch.biomech.push_recovery.output import choose_folder
        from modsearch.biomech.push_recovery.sizing import check_sizing
        from modsearch.files.output import check_folder

        if no_files and out is not None:
            raise ModsearchError("--out asks for files and --no-files for none; give one of them")
        if share is not None and db is None:
            raise ModsearchError("--share is for ranking modules, so it needs --db")
        self._as_json = as_json
        self._folder = choose_folder(out, None if as_json or no_files else command)
        if self._folder is not None:
            check_folder(self._folder, self._folder)
        self._share = 1.0 if share is None else number("--share", share.strip().replace("%", "/100"))
        self._db: Database | None = None
        if db is not None:
            from modsearch.formats.load_database import load_db

            self._db = load_db(db)
            check_sizing(self._db, self._share)

    def deliver(
        self,
        data: dict[str, Any],
        text: str,
        steps: "list[Step]",
        write: Callable[[Path], list[Path]],
        incomplete: bool = False,
    ) -> None:
        """`write` the files, and whatever becomes of them print `data` or `text`, with the modules for `steps`."""
        from modsearch.biomech.push_recovery.output import sizing_text
        from modsearch.biomech.push_recovery.sizing import size_joints
        from modsearch.files.output import json_text

        if self._db is not None:
            data["sizing"] = None
            if steps:
                sizings = size_joints(steps, self._db, share=self._share)
                joints = {joint: sizing.to_dict() for joint, sizing in sizings.items()}
                data["sizing"] = {
                    "database": self._db.name,
                    "share": self._share,
                    "complete": not incomplete,
                    "warnings": list(sizings["hip"].warnings),
                    "joints": joints,
                }
                text += "\n\n" + sizing_text(sizings, self._db.name, self._share)
                text += "\n\nThe pushes that did not converge are not part of this sizing." if incomplete else ""
        try:
            paths = [] if self._folder is None else write(self._folder)
        finally:
            print(json_text(data) if self._as_json else text, flush=True)
        if paths:
            tell(f"Wrote {', '.join(path.name for path in paths)} in {self._folder}")


def number(flag: str, text: str) -> float:
    """The value of an option that may be a formula."""
    from modsearch.files.formula import evaluate

    try:
        return evaluate(text)
    except ModsearchError as error:
        raise ModsearchError(f"{flag}: {error}") from None


def tell(line: str) -> None:
    """Show progress."""
    print(line, file=sys.stderr, flush=True)
