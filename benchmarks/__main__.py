"""Run the benchmarks: `python -m benchmarks` for all, or name some. Exits with 1 if a target is missed."""

import os
import sys
from importlib import import_module

# Every ratio is per core. This must be set before numpy loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

NAMES = (
    "three_goals", "cell", "billions", "budget", "scaling", "metrics", "startup", "cautions", "polytopes",
    "muscle_arm", "push_recovery", "first_release", "large_inputs", "regions", "catalogues", "ranges",
    "kit", "planted", "cycle_time",
)  # fmt: skip


def main(names: list[str]) -> int:
    from modsearch.files.output import table_text

    if unknown := [name for name in names if name not in NAMES]:
        print(f"no benchmark '{unknown[0]}'; choose from {', '.join(NAMES)}", file=sys.stderr)
        return 2
    rows = []
    for name in names or NAMES:
        print(f"running {name}", file=sys.stderr)
        try:
            measurements = import_module(f"benchmarks.{name}").measure()
        except FileNotFoundError as absent:
            print(f"skipped {name}: {absent}", file=sys.stderr)
            continue
        verdicts = {True: "met", False: "MISSED", None: ""}
        rows += [(name, f.name, f.measured, f.target, verdicts[f.met]) for f in measurements]
    print(table_text(("benchmark", "figure", "measured", "target", ""), rows, "<<<<<"))
    return int(any(row[-1] == "MISSED" for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
