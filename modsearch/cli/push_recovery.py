"""`modsearch push-recovery`."""

import math
from functools import partial
from typing import Annotated

import typer

from modsearch.cli import walker_options as shared
from modsearch.cli.options import JsonOption
from modsearch.errors import ModsearchError

_DIRECTIONS = {"behind": 0.0, "back": 0.0, "front": math.pi}


def command(
    force: Annotated[
        list[str] | None,
        typer.Option("--force", metavar="N,N,…", help="The pushes' peak strengths; 0,50,100,200,300 if absent."),
    ] = None,
    place: shared.PlaceOption = "pelvis",
    direction: Annotated[
        str,
        typer.Option(
            metavar="behind|front|ANGLE",
            help="Where the push comes from, or its angle above forward, in rad or as 20deg.",
        ),
    ] = "behind",
    push_start: Annotated[float, typer.Option(metavar="S", help="When the push starts, after the left toe-off.")] = 0.0,
    push_duration: Annotated[float, typer.Option(metavar="S", help="How long it lasts.")] = 0.2,
    height: shared.HeightOption = 1.8,
    mass: shared.MassOption = 75.0,
    speed: Annotated[
        float | None, typer.Option(metavar="M/S", help="The unpushed gait's speed; sqrt(height / 1.8) if absent.")
    ] = None,
    start_state: Annotated[
        str, typer.Option(metavar="held|free", help="Whether a pushed step starts in the unpushed gait's state.")
    ] = "held",
    timing: Annotated[
        str, typer.Option(metavar="held|free", help="Whether the feet land and leave at the unpushed gait's times.")
    ] = "held",
    method: Annotated[
        str, typer.Option(metavar="collocation|shooting", help="The transcription; the study used multiple shooting.")
    ] = "collocation",
    refine: shared.RefineOption = 1,
    db: shared.ModulesOption = None,
    share: shared.ShareOption = None,
    out: shared.FolderOption = None,
    no_files: shared.NoFilesOption = False,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep earlier solutions.")] = False,
    as_json: JsonOption = False,
) -> None:
    """How a walking person takes a push, and the torques needed.

    After Schemschat, Clever, Felis and Mombaur, Optimal Push Recovery for Periodic Walking Motions (2016).
    """
    from modsearch.biomech.push_recovery.output import sweep_text, write_sweep
    from modsearch.biomech.push_recovery.push import Push
    from modsearch.biomech.push_recovery.sweep import sweep_pushes
    from modsearch.biomech.push_recovery.walker import Walker

    delivery = shared.Delivery("push-recovery", db, share, out, no_files, as_json)
    sweep = sweep_pushes(
        _strengths(",".join(force or ["0,50,100,200,300"])),
        walker=Walker(height=height, mass=mass),
        push=Push(place=place, direction=_angle(direction), start=push_start, duration=push_duration),
        speed=speed,
        hold_start=_is_held("--start-state", start_state),
        hold_timing=_is_held("--timing", timing),
        method=method,
        refine=refine,
        cache=not no_cache,
        progress=shared.tell,
    )
    steps, failed = list(sweep.steps.values()), not all(run.converged for run in sweep.runs)
    delivery.deliver(sweep.to_dict(), sweep_text(sweep), steps, partial(write_sweep, sweep), failed)


def _strengths(text: str) -> list[float]:
    items = text.strip("[] ").replace("N", " ").replace(",", " ").replace(";", " ").split()
    if grouped := [item for item in items if len(item) == 3 and item.isdigit() and item[0] == "0"]:
        raise ModsearchError(
            f"--force: commas separate strengths, so write no thousands separator before '{grouped[0]}'"
        )
    return [shared.number("--force", item) for item in items]


def _angle(text: str) -> float:
    word = text.strip().lower()
    if word in _DIRECTIONS:
        return _DIRECTIONS[word]
    if word.isalpha() and word != "pi":
        raise ModsearchError(f"--direction is behind, front or an angle, not '{text}'")
    angle = shared.number("--direction", word)
    if abs(angle) > 2 * math.pi:
        raise ModsearchError(f"--direction: '{text}' is more than a turn; write degrees as 180deg")
    return angle


def _is_held(flag: str, text: str) -> bool:
    if text.lower() not in ("held", "free"):
        raise ModsearchError(f"{flag} is held or free, not '{text}'")
    return text.lower() == "held"
