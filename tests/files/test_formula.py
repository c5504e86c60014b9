import math

import pytest
from hypothesis import given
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
