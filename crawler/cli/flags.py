"""Settings in messages, spelled for the command line."""

import re

_SETTING = re.compile(r"(?<![^\s(])`([a-z_]+)(?:=([^`]+))?`")


def with_flags(message: str) -> str:
    """The library names a setting as a keyword argument in backticks; here it becomes a flag.

    >>> with_flags('give `header_row=False`, `skip_rows` or `encoding="cp1252"`')
    'give --no-header-row, --skip-rows or --encoding cp1252'
    """

    def flag(setting: re.Match[str]) -> str:
        name, value = setting[1].replace("_", "-"), setting[2]
        if value in (None, "True", "False"):
            return f"--no-{name}" if value == "False" else f"--{name}"
        return f"--{name} " + value.strip('"')

    return _SETTING.sub(flag, message)
