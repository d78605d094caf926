import numpy as np
import pytest

from crawler.conditions import parse_conditions
from crawler.estimators.columns import Column
from oracles import InputError

DATES = ["2022-12-31T23:59:59Z", "2023-01-01", "2023-12-31T23:30:00.5Z", "2024-01-01T00:30+02:00"]
DATES += ["2024-02-29 12:00:00", None]
SECONDS = [1672531199, 1672531200, 1704065400500, 1704061800, 1709208000, ""]


def chosen(values, text):
    (condition,) = parse_conditions(text)
    return np.flatnonzero(Column.of("x", values).meets(condition)).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x>2023", [4]),
        ("x>=2023", [1, 2, 3, 4]),
        ("x=2023", [1, 2, 3]),
        ("x != 2023", [0, 4]),
        ("x<2023", [0]),
        ("x<=2023-12", [0, 1, 2, 3]),
        ("x=2024-02-29", [4]),
        ("x>2023-12-31T23:00", [2, 4]),
    ],
)
def test_a_date_stands_for_its_whole_period(text, expected):
    assert chosen(DATES, text) == expected
    if "-" in text:
        assert chosen(SECONDS, text) == expected


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        ([True, False, None, "true"], "x=true", [0, 3]),
        ([5, 5.0, "5", 50, None], "x==5", [0, 1, 2]),
        ([9, 10, -1, float("nan")], "x<=9", [0, 2]),
        ([2023, 2024], "x>2023", [1]),
        (["007", 7], "x=007", [0]),
        (["de", "DE", "en", None], "x!=de", [1, 2]),
        (["rock and roll", "rock"], "x=rock and roll", [0]),
        (["a & b=c", "a"], "x='a & b=c'", [0]),
        ([["de"], {"a": 1}], "x=de", []),
    ],
)
def test_values_are_compared_as_what_they_are(values, text, expected):
    assert chosen(values, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x", "looks like"),
        ("x=>5", "looks like"),
        ("x=de or x=en", "only by 'and'"),
        ("x>de", "needs a number"),
        ("x>2023-13-01", "needs a number"),
        ("x>5", "'de' is no number"),
    ],
)
def test_a_condition_that_means_nothing_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        chosen(["de"], text)
