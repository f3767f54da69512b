from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from duract.errors import UsageError
from duract.tools import calculator


def test_arithmetic_is_worked_out_as_people_write_it():
    expected = {
        "(2 + 3.5) * sqrt(16) / 2^3": "2.75",
        "0.1 + 0.2 - 0.3": "0",
        "2**100": "1267650600228229401496703205376",
        "1/3": "0.333333333333333",
        "-2^2 + 7 % 4 + 7 // 2": "2",
        "（３ × 4）÷ 8 =": "1.5",
        "3² + 2⁻¹": "9.5",
        "round(2.675, 2) + round(-0.5)": "1.68",
        "1.5e3 + 1_000": "2500",
        "max(1, factorial(5), log(8, 2))": "120",
        "cos(pi)": "-1",
        "round(1000 * (1 + 0.05/365)^3650, 2)": "1648.66",
        "2026 - 01 + 007": "2032",
    }
    assert {expression: calculator(expression) for expression in expected} == expected


@pytest.mark.parametrize(
    ("message", "expressions"),
    [
        ("too large", ["9^9^9", "factorial(10^9)", "1e999999999", "round(1, 10^9)", "10^999*10"]),
        (
            "Use only",
            ["__import__('os')", "(1).real", "'a' * 9", "1 << 99", "True", "[1][0]", "2j"],
        ),
        ("not arithmetic", ["", "2 +", "(" * 400 + "1" + ")" * 400, "5 apples", "1; 2"]),
        ("not defined", ["sqrt(-1)", "(-8)^0.5", "factorial(1.5)", "sqrt()"]),
        ("by zero", ["1/0", "0^-1", "1 % 0"]),
        ("without commas", ["1,234 + 1", "1,000 * 2"]),
        ("percentage", ["200 * 15% - 4", "15%"]),
        ("longer than", ["1+" * 500 + "1"]),
    ],
)
def test_anything_else_is_refused_with_the_reason(message, expressions):
    for expression in expressions:
        with pytest.raises(UsageError, match=message):
            calculator(expression)


PIECES = [*"0129.+-*/%^(),e\0#", "999", "pi", "factorial(", "round(", "exp(", "1e-999"]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_the_outcome_is_a_short_number_or_a_clear_error(expression):
    with suppress(UsageError):
        assert len(calculator(expression)) < 1100
