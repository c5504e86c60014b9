"""A kit as text and CSV."""

from collections import Counter
from typing import NamedTuple

from modsearch.files.output import csv_text, table_text
from modsearch.metrics.text import format_number
from modsearch.results.cautions import caution_lines, cautions_block, listed
from modsearch.results.kit import Change, Kit
from modsearch.results.poses import pose_text
from modsearch.robot.module import Module, currency_of

# To which side each column of the shopping list keeps.
SHOPPING_SIDES = ">><<>>><"


class ShoppingLine(NamedTuple):
    """Of the part that `module` is, so many pieces are `needed`, and so many of those are to `buy`."""

    module: Module
    needed: int
    buy: int

    @property
    def cost(self) -> float:
        """Of the pieces to buy."""
        return round(self.buy * self.module.cost, 9)


def shopping_lines(kit: Kit) -> list[ShoppingLine]:
    """As in the order of one arm, pieces that differ stay apart, and what is only a frame is left out."""
    lines = []
    for part, modules in kit.pieces.items():
        needed = Counter(module.order_key for module in modules if module.is_bought)
        buy = Counter(module.order_key for module in modules[kit.owned.get(part, 0) :])
        alike = {module.order_key: module for module in reversed(modules)}
        lines += [ShoppingLine(alike[key], count, buy[key]) for key, count in needed.items()]
    return sorted(lines, key=lambda line: (-line.module.cost, line.module.part))


def shopping_table(kit: Kit) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, of which the last has the totals."""
    lines = shopping_lines(kit)
    currency, rows = currency_of(line.module for line in lines), []
    for line in lines:
        module, counts = line.module, map(str, (line.buy, line.needed - line.buy))
        names = module.part, module.purchase.part_number, module.purchase.cut_text
        rows.append([*counts, *names, f"{module.cost:,.2f}", f"{line.cost:,.2f}", module.part_name])
    totals = sum(line.buy for line in lines), sum(line.needed - line.buy for line in lines)
    rows.append([*map(str, totals), "total", "", "", "", f"{kit.to_buy:,.2f}", ""])
    cost = f"cost ({currency})" if currency else "cost"
    return ["buy", "owned", "part", "part number", "cut to (mm)", "each", cost, "name"], rows


def shopping_text(kit: Kit) -> str:
    """The table, without the columns that are empty."""
    return table_text(*shopping_table(kit), SHOPPING_SIDES, compact=True)


def shopping_csv(kit: Kit) -> str:
    """A row for each part, and the total. The first columns are those of one arm's order."""
    header = ["part", "part_number", "name", "quantity", "cut_length_mm", "unit_cost", "cost", "currency"]
    lines, rows = shopping_lines(kit), []
    currency, estimated = currency_of(line.module for line in lines), False
    for line in lines:
        module, purchase = line.module, line.module.purchase
        figures = [line.buy, purchase.cut_text, round(module.cost, 9), line.cost, currency, "cost" in module.estimated]
        rows.append([module.part, purchase.part_number, module.part_name, *figures, line.needed])
        estimated |= line.buy > 0 and "cost" in module.estimated
    total = ["total", "", "", sum(line.buy for line in lines), "", "", kit.to_buy, currency, estimated]
    return csv_text([*header, "cost_is_estimated", "needed"], [*rows, [*total, sum(line.needed for line in lines)]])


def title(kit: Kit) -> str:
    """What the kit is for."""
    return f"A kit for {listed([task.name for task in kit.tasks])}"


def verdict_lines(kit: Kit) -> list[str]:
    """What it costs, how sure that is, and the jobs that it leaves out."""
    lines = []
    if kit.built and kit.bound is not None:
        jobs = f" for {listed(list(kit.built))}" * bool(kit.undone)
        proof = f"It is NOT proven cheapest: no kit costs less than {format_number(kit.bound)}, a gap of {kit.gap:.2%}."
        lines.append(f"To buy{jobs}: {format_number(kit.to_buy)}. " + (proof if kit.gap else "No kit costs less."))
    return lines + [f"NO ARM for {name}. {reason}" for name, reason in kit.undone.items()]


def change_text(change: Change, kit: Kit) -> str:
    """One rebuilding, in a sentence."""
    old, new = (kit.built[name].assembly.module_ids for name in (change.before, change.after))
    if old == new:
        return f"{change.before} → {change.after}: the same arm."
    steps = [f"rebuild after place {change.keep} ({new[change.keep - 1]})" if change.keep else "rebuild all"]
    for words, pieces in (("remove", change.remove), ("add", change.add)):
        steps += [f"{words} {', '.join(f'{count} × {part}' for part, count in pieces.items())}"] * bool(pieces)
    return f"{change.before} → {change.after}: {'; '.join(steps)}."


def single_lines(kit: Kit) -> list[str]:
    """The comparison with one arm for all the jobs."""
    if (single := kit.single) is None:
        return []
    least = "" if single.bound is None else f"none costs less than {format_number(single.bound)}"
    more = "`modsearch search` with all these tasks and --rank-by to_buy goes on looking."
    if not single.results:
        found = "No single arm was found for all the jobs" + f", and {least}" * bool(least)
        return ["No single arm can do all the jobs."] if single.complete else [f"{found}. {more}"]
    arm, cost = single.results[0], single.results[0].metrics["to_buy"]
    saving = f"{format_number(cost - kit.to_buy)} more than the kit" if cost > kit.to_buy else "no more than the kit"
    which = "The cheapest single arm for all the jobs" + " that was found" * bool(single.gap)
    lines = [f"{which} costs {format_number(cost)} to buy, {saving}: {','.join(arm.assembly.module_ids)}"]
    return lines + [f"Of single arms, {least}. {more}"] * bool(single.gap)


def kit_cautions(kit: Kit) -> list[str]:
    """Each job's lines of caution."""
    return [
        line for name, arm in kit.built.items() for line in caution_lines([(1, arm.cautions)], f"The arm for {name}")
    ]


def kit_text(kit: Kit) -> str:
    """The shopping list, each job's arm, what to change between jobs, and the single arm."""
    blocks = ["\n".join([title(kit), *verdict_lines(kit)])]
    if kit.built:
        placed, rows = any(task.chooses_base for task in kit.tasks), []
        for name, arm in kit.built.items():
            figures = (format_number(arm.metrics[key]) for key in ("dof", "mass"))
            rows.append([name, *figures, pose_text(arm.base) * placed, ",".join(arm.assembly.module_ids)])
        arms = table_text(["job", "dof", "mass (kg)", "base", "modules"], rows, "<>><<", compact=True)
        blocks += [shopping_text(kit), arms]
    if kit.changes:
        blocks.append("\n  ".join(["Between jobs:", *(change_text(change, kit) for change in kit.changes)]))
    rest = ["\n".join(single_lines(kit)), *cautions_block(kit_cautions(kit)), "\n".join(kit.notes)]
    return "\n\n".join(filter(None, blocks + rest))
