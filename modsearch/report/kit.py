"""The parts of the page that only a kit has: its verdict, the shopping list, the arms and the rebuilding."""

import base64
from collections.abc import Sequence
from dataclasses import replace

from modsearch.metrics.ranking import make_ranking
from modsearch.report.sections import items, text
from modsearch.results.jobs import in_job
from modsearch.results.kit import Kit
from modsearch.results.kit_text import SHOPPING_SIDES, change_text, shopping_table, single_lines
from modsearch.results.result import SearchResult, Summary


def overview(kit: Kit) -> SearchResult:
    """All its tasks and arms as one list, for the parts of the page that speak of them together."""
    first, *others = kit.tasks
    arms = tuple(kit.built.values())
    return SearchResult(first, make_ranking("to_buy", 1), Summary(0), (), (), kit.notes, arms, tuple(others))


def views(kit: Kit) -> list[SearchResult]:
    """For each job, its arm, and the single arm beside it."""
    found, whole = [], overview(kit)
    for task, arm in zip(kit.tasks, kit.arms, strict=True):
        arms = [replace(arm, name=f"{'Arm' if arm.feasible else 'Closest arm'} for {task.name}")] if arm else []
        if kit.single and kit.single.results and task.name in kit.built:
            single = in_job(kit.single.results[0], list(kit.built).index(task.name))
            arms.append(replace(single, name="Single arm", rank=None))
        found.append(replace(whole, task=task, others=(), compared=tuple(arms)))
    return found


def badges(kit: Kit) -> list[tuple[str, str, str]]:
    """As in `heading`."""
    found = [("warn", "kit", "Not proven cheapest") if kit.gap else ("good", "kit", "Proven cheapest")] * bool(
        kit.built
    )
    return found + [("bad", "kit", f"No arm for {len(kit.undone)} of {len(kit.tasks)} jobs")] * bool(kit.undone)


def kit_cards(kit: Kit) -> str:
    """What to buy, and what to build from it."""
    if not kit.built:
        return ""
    csv = base64.b64encode(f"\ufeff{kit.to_csv()}".encode(errors="replace")).decode()
    link = f'<a class="button" download="kit.csv" href="data:text/csv;base64,{csv}">Download as CSV</a>'
    header, rows = shopping_table(kit)
    arms = [[name, ", ".join(arm.assembly.module_ids)] for name, arm in kit.built.items()]
    lists = {"Between jobs": [change_text(each, kit) for each in kit.changes], "One arm instead": single_lines(kit)}
    return (
        f'<section id="kit" class="half"><div class="heading"><h2>Shopping list</h2>{link}</div>'
        f"{_table(header, rows[:-1], SHOPPING_SIDES, rows[-1:])}</section>"
        f'<section id="rebuilding" class="half"><h2>The arms</h2>{_table(["job", "modules"], arms, "<<")}'
        + "".join(f"<h3>{name}</h3><ul>{items(lines)}</ul>" for name, lines in lists.items() if lines)
        + "</section>"
    )


def _table(header: list[str], rows: list[list[str]], sides: str, totals: Sequence[list[str]] = ()) -> str:
    """Without the columns that are empty."""
    used = [k for k in range(len(header)) if any(row[k] for row in (*rows, *totals))]

    def lines(tag: str, cells: Sequence[list[str]]) -> str:
        kinds = [' class="number"' * (side == ">") for side in sides]
        return "".join(f"<tr>{''.join(f'<{tag}{kinds[k]}>{text(row[k])}</{tag}>' for k in used)}</tr>" for row in cells)

    parts = {"thead": lines("th", [header]), "tbody": lines("td", rows), "tfoot": lines("td", totals)}
    return f"<table>{''.join(f'<{tag}>{part}</{tag}>' for tag, part in parts.items())}</table>"
