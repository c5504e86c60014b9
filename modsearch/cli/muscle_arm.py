"""`modsearch muscle-arm`."""

import sys
from typing import Annotated, Any

import typer

from modsearch.cli.options import JsonOption

DEFAULT_FOLDER = "muscle-arm"


def _option(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning, show_default=False)


def command(
    model: Annotated[
        str | None,
        typer.Argument(metavar="[MODEL]", help="A model file; the study's planar arm if absent.", show_default=False),
    ] = None,
    gamma: Annotated[
        str | None,
        _option("--gamma", "ANGLE", "The movement's direction from +x, in rad or as 270deg; pi in the study."),
    ] = None,
    distance: Annotated[str | None, _option("--distance", "M", "How far the hand moves; 0.3 in the study.")] = None,
    goal: Annotated[
        str | None, _option("--goal", "X,Y[,Z]", "Where the hand ends, in m; in place of --gamma and --distance.")
    ] = None,
    duration: Annotated[str | None, _option("--duration", "S", "How long it takes; 2 in the study.")] = None,
    times: Annotated[
        str | None, _option("--times", "T,T,…", "The instants to look at, in s; eleven even ones if absent.")
    ] = None,
    plant: Annotated[
        str,
        _option("--plant", "physical|published", "The equations of motion: the right ones (default), or the authors'."),
    ] = "physical",
    stiffness: Annotated[
        str | None,
        _option(
            "--stiffness",
            "compliance|published",
            "The hand stiffness in the summary and plots; compliance unless the plant is published.",
        ),
    ] = None,
    gravity: Annotated[
        bool | None, typer.Option("--gravity/--no-gravity", help="Overrides the model.", show_default=False)
    ] = None,
    null_space: Annotated[
        str | None,
        _option("--null-space", "free|hold", "Leave the posture free or hold it; held only under gravity if absent."),
    ] = None,
    samples: Annotated[
        int, _option("--samples", "N", "Use N uniform samples of the feasible forces in place of their vertices.")
    ] = 0,
    seed: Annotated[int, _option("--seed", "N", "The seed of the samples.")] = 0,
    out: Annotated[
        str | None,
        _option("--out", "FOLDER", f"Where the plots go; ./{DEFAULT_FOLDER} if absent, and nowhere with --json."),
    ] = None,
    no_files: Annotated[bool, typer.Option("--no-files", help="Print the summary and write nothing.")] = False,
    as_json: JsonOption = False,
    points: Annotated[bool, typer.Option("--points", help="Add every vertex and sample to the JSON.")] = False,
    template: Annotated[
        bool, typer.Option("--template", help="Print the built-in model's file, to start your own from.")
    ] = False,
) -> None:
    """Feasible muscle forces and hand stiffness of a moving arm.

    After Stanev and Moustakas, J. Biomech. 85 (2019) 101-107.
    """
    from modsearch.biomech.muscle_arm.load import BUILT_IN
    from modsearch.biomech.muscle_arm.output import summary, write_files
    from modsearch.biomech.muscle_arm.study import study_muscle_arm
    from modsearch.errors import ModsearchError
    from modsearch.files.output import check_folder, json_text

    if template:
        print(BUILT_IN.read_text(encoding="utf-8"), end="")
        return
    if no_files and out is not None:
        raise ModsearchError("--out asks for files and --no-files for none; give one of them")
    if points and not as_json:
        raise ModsearchError("--points adds to the JSON, so it needs --json")
    folder = DEFAULT_FOLDER if out is None and not (as_json or no_files) else out
    if folder is not None:
        check_folder(folder, folder)
    study = study_muscle_arm(
        model,
        gamma=gamma,
        distance=distance,
        goal=_items(goal),
        duration=duration,
        times=_items(times),
        plant=plant,
        stiffness=stiffness,
        gravity=gravity,
        null_space=null_space,
        samples=samples,
        seed=seed,
    )
    try:
        paths = [] if folder is None else write_files(study, folder)
    finally:
        print(json_text(study.to_dict(points=points)) if as_json else summary(study), flush=True)
    if paths:
        print("Wrote " + ", ".join(map(str, paths)), file=sys.stderr)


def _items(text: str | None) -> list[str] | None:
    """What commas separate, or else spaces."""
    if text is None:
        return None
    text = text.strip("[] ")
    return [item for item in text.split("," if "," in text else None) if item.strip()]
