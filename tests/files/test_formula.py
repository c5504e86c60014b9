import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modsearch import ModsearchError
from modsearch.files.formula import evaluate

FORMULAS = st.recursive(
    st.sampled_from(["1.5", "2.", ".25", "1e-3", "3E2", "pi"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("({})".format, inner)
        | st.builds("-{}".format, inner)
    ),
    max_leaves=10,
)


@given(FORMULAS)
def test_arithmetic_agrees_with_python(text):
    try:
        expected = eval(text, {"pi": math.pi})
    except ZeroDivisionError:
        with pytest.raises(ModsearchError, match="divides by zero"):
            evaluate(text)
    else:
        assert evaluate(text) == evaluate(text, strict=True) == expected


@pytest.mark.parametrize(
    ("text", "value"),
    [("90 deg", math.pi / 2), ("-180°", -math.pi), ("2*(a+15)DEG", math.pi / 2), ("sqrt(2)*sin(a deg)", 0.5**0.5)],
)
def test_degrees_functions_and_names_are_outside_the_strict_grammar(text, value):
    assert evaluate(text, {"a": 30}) == pytest.approx(value)
    with pytest.raises(ModsearchError):
        evaluate(text, {"a": 30}, strict=True)


@pytest.mark.parametrize(
    "text",
    ["", "2 pi", "PI", "1,5", "2**3", "(1", "1)", "1e999", "sqrt(-1)", "nan", "abs(1)", "(" * 99 + "1", "1+" * 999],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ModsearchError):
        evaluate(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("325 mm", 0.325), ("-2.5cm", -0.025), ("315 g", 0.315), ("60 RPM", 2 * math.pi), ("30 arcmin", math.pi / 360),
        ("(25.4 / 2) mm", 0.0127), ("50 mm / 2 + 1 cm", 0.035), ("9 / (3 mm)", 3000), ("g g", 0.007), ("2 * mm", 8),
    ],
)  # fmt: skip
def test_units_follow_a_value_and_leave_names_free(text, value):
    assert evaluate(text, {"g": 7, "mm": 4}) == pytest.approx(value, rel=1e-14)


def test_a_unit_after_a_quotient_is_not_guessed():
    with pytest.raises(ModsearchError, match="two ways"):
        evaluate("25.4 / 2 mm")


@given(st.lists(st.sampled_from(["1", "1e308", "0", "g", "mm", "cm", "rpm", "arcmin", "deg", *"+-*/() "]), max_size=9))
@settings(max_examples=300)
def test_any_run_of_tokens_is_a_finite_number_or_an_error(tokens):
    with suppress(ModsearchError):
        assert math.isfinite(evaluate(" ".join(tokens), {"g": 2}))
