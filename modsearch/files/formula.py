"""Arithmetic in input files, such as `pi/2` or `90 deg`. Formulas are parsed, never run as code."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from modsearch.errors import ModsearchError, suggest

MAX_FORMULA_LENGTH = 500
MAX_BRACKETS = 32

_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[^\W\d]\w*|\S")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_FUNCTIONS = {"sin": math.sin, "cos": math.cos, "sqrt": math.sqrt}
_UNITS = {"deg": math.radians, "degrees": math.radians, "°": math.radians, "rad": float}
# A unit only ever follows a value, where no name can stand, so these are still free as names.
_SUFFIXES = {
    "mm": lambda x: x / 1000,
    "cm": lambda x: x / 100,
    "g": lambda x: x / 1000,
    "rpm": lambda x: x * math.pi / 30,
    "arcmin": lambda x: math.radians(x / 60),
}
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "π": "pi", "º": "°", "×": "*"})

RESERVED_NAMES = frozenset({"pi", "inf", "infinity", "nan", *_FUNCTIONS, *_UNITS})

# A formula in postfix order: a number, a name, or a function with the count of its arguments.
_Step = float | str | tuple[Callable[..., float], int]


def evaluate(text: str, names: Mapping[str, float] | None = None, *, strict: bool = False) -> float:
    """The finite value of a formula of numbers, `pi`, + - * / and brackets.

    Unless `strict` (HRDF's grammar), it may also use a unit after a value, `sin`, `cos` and `sqrt`.
    The `ModsearchError` gives the cause alone; the caller adds the place.
    """
    if len(text) > MAX_FORMULA_LENGTH:
        raise ModsearchError(f"a formula may have at most {MAX_FORMULA_LENGTH} characters")
    stack: list[float] = []
    try:
        for step in _compile(text, strict):
            if isinstance(step, float):
                stack.append(step)
            elif isinstance(step, str):
                if not names or step not in names:
                    hint = suggest(step, ["pi", *(names or ())])
                    hint = f"; {hint}" if names or hint.endswith("?") else ""
                    raise ModsearchError(f"'{text}' is not a number: the name '{step}' is unknown{hint}")
                stack.append(float(names[step]))
            else:
                function, count = step
                stack[-count:] = [function(*stack[-count:])]
    except ZeroDivisionError:
        raise ModsearchError(f"'{text}' divides by zero") from None
    except (ValueError, OverflowError):
        stack = [math.nan]
    if not math.isfinite(stack[0]):
        raise ModsearchError(f"'{text}' is not a finite number")
    return stack[0]


@lru_cache(maxsize=4096)
def _compile(text: str, strict: bool) -> tuple[_Step, ...]:
    if re.search(r"[0-9],[0-9]", text):
        raise ModsearchError(f"'{text}' has a decimal comma; write a point, and no thousands separator")
    parser = _Parser(text, strict)
    parser.sum(0)
    parser.expect("")
    return tuple(parser.steps)


class _Parser:
    def __init__(self, text: str, strict: bool) -> None:
        self.text = text
        self.functions = {} if strict else _FUNCTIONS
        self.units = {} if strict else _UNITS | _SUFFIXES
        # The next token is the last; "" marks the end.
        self.tokens = ["", *reversed(_TOKEN.findall(text if strict else text.translate(_LOOKALIKES)))]
        self.steps: list[_Step] = []

    def sum(self, depth: int) -> None:
        self.product(depth)
        while self.tokens[-1] in ("+", "-"):
            function = _OPERATORS[self.tokens.pop()]
            self.product(depth)
            self.steps.append((function, 2))

    def product(self, depth: int) -> None:
        has_unit = bool(self.factor(depth))
        while self.tokens[-1] in ("*", "/"):
            function = _OPERATORS[self.tokens.pop()]
            unit = self.factor(depth)
            if function is operator.truediv and unit in _SUFFIXES and not has_unit:
                raise ModsearchError(f"'{self.text}' can be read in two ways; write (a / b) {unit} or a / (b {unit})")
            has_unit |= bool(unit)
            self.steps.append((function, 2))

    def factor(self, depth: int) -> str:
        """Reads a signed value, and returns its unit, if it has one."""
        negative = False
        while self.tokens[-1] in ("+", "-"):
            negative ^= self.tokens.pop() == "-"
        token = self.tokens[-1]
        if token == "(":
            self.bracket(depth)
        elif token in self.functions:
            self.tokens.pop()
            self.bracket(depth)
            self.steps.append((self.functions[token], 1))
        elif re.match(r"\.?[0-9]", token):
            self.steps.append(float(self.tokens.pop()))
        elif token.isidentifier():
            self.tokens.pop()
            self.steps.append(math.pi if token == "pi" else token)
        else:
            raise self.unexpected()
        if unit := self.tokens.pop().lower() if self.tokens[-1].lower() in self.units else "":
            self.steps.append((self.units[unit], 1))
        if negative:
            self.steps.append((operator.neg, 1))
        return unit

    def bracket(self, depth: int) -> None:
        if depth >= MAX_BRACKETS:
            raise ModsearchError(f"a formula may nest at most {MAX_BRACKETS} brackets")
        self.expect("(")
        self.sum(depth + 1)
        self.expect(")")

    def expect(self, token: str) -> None:
        if self.tokens[-1] != token:
            raise self.unexpected()
        self.tokens.pop()

    def unexpected(self) -> ModsearchError:
        token = self.tokens[-1]
        cause = f"'{token}' is unexpected" if token else "it ends too early"
        if token.isalpha() and token != "pi" and self.units:
            cause += " (SI units are not written; the others that a value may have are deg, arcmin, mm, cm, g, rpm)"
        return ModsearchError(f"'{self.text}' is not a number or formula: {cause}")
