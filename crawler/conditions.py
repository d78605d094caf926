"""The conditions that pick a subgroup of nodes, such as `created>2023`, as they are typed."""

import re
from typing import NamedTuple

from oracles.errors import InputError

_CONDITION = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|==|!=|=|<|>)\s*([^<>=\s].*?)\s*", re.DOTALL)
_QUOTED = r"\"[^\"]*\"|'[^']*'"
_NEXT_IS_CONDITION = r"(?=[^<>=!\"']+?(?:[<>=]|!=))"


class Condition(NamedTuple):
    """An attribute, one of = != < <= > >=, and the value to compare with, as text."""

    attribute: str
    operator: str
    value: str

    def __str__(self) -> str:
        return "".join(self)


def parse_conditions(text: str) -> list[Condition]:
    """Read one condition, or several joined by `&` or `and`. A value may be in quotes.

    >>> [str(c) for c in parse_conditions("created > 2023 and country == 'Trinidad and Tobago'")]
    ['created>2023', 'country=Trinidad and Tobago']
    """
    joints = re.finditer(rf"{_QUOTED}|(\s(?:&|and|or)\s){_NEXT_IS_CONDITION}", text)
    conditions, begin = [], 0
    for joint in (found for found in joints if found[1]):
        if joint[1].strip() == "or":
            raise InputError(f"conditions can be joined only by 'and', unlike {text!r}")
        conditions.append(_condition(text[begin : joint.start()]))
        begin = joint.end()
    return [*conditions, _condition(text[begin:])]


def _condition(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text)):
        raise InputError(f"a condition looks like lang=de or created>2023, not {text!r}")
    attribute, operator, value = match.groups()
    value = value[1:-1] if re.fullmatch(_QUOTED, value) else value
    return Condition(attribute, operator.replace("==", "="), value)
