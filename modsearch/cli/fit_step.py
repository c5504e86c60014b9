"""`modsearch fit-step`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from modsearch.cli import walker_options as shared
from modsearch.cli.options import JsonOption


def command(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="Joint angles over time: CSV, .mot or .sto.")],
    angles: Annotated[
        str | None, typer.Option(metavar="degrees|radians", help="The unit, where the file does not show it.")
    ] = None,
    start: Annotated[
        float | None, typer.Option(metavar="S", help="The toe-off that starts the step; detected if absent.")
    ] = None,
    end: Annotated[
        float | None, typer.Option(metavar="S", help="The other foot's toe-off, which ends it; detected if absent.")
    ] = None,
    push: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The recorded push, if it is in a file of its own.")
    ] = None,
    place: shared.PlaceOption = "pelvis",
    height: shared.HeightOption = 1.8,
    mass: shared.MassOption = 75.0,
    weight: Annotated[
        float | None,
        typer.Option(
            metavar="W", help="More follows the angles closer, less smooths the torques; 1e3 to 1e7 if absent."
        ),
    ] = None,
    refine: shared.RefineOption = 1,
    db: shared.ModulesOption = None,
    share: shared.ShareOption = None,
    out: shared.FolderOption = None,
    no_files: shared.NoFilesOption = False,
    as_json: JsonOption = False,
) -> None:
    """The joint torques of a recorded step, pushed or not.

    After Schemschat and others, Joint Torque Analysis of Push Recovery Motions during Human Walking (2016).
    """
    from modsearch.biomech.push_recovery.fitting import fit_step
    from modsearch.biomech.push_recovery.output import fit_text, write_fit
    from modsearch.biomech.push_recovery.recording import load_recording
    from modsearch.biomech.push_recovery.walker import Walker

    delivery = shared.Delivery("fit-step", db, share, out, no_files, as_json)
    fit = fit_step(
        load_recording(recording, angles=angles, push=push),
        walker=Walker(height=height, mass=mass),
        start=start,
        end=end,
        place=place,
        weight=weight,
        refine=refine,
        progress=shared.tell,
    )
    delivery.deliver(fit.to_dict(), fit_text(fit), [fit.step] if fit.step else [], partial(write_fit, fit))
