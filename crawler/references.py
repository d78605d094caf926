"""Loading a walk or an oracle that the user names as `file.py:name`.

Only what the user has just typed is loaded. A name that comes from a log never is.
"""

import re
import runpy
import sys
from pathlib import Path
from typing import Any

from oracles.errors import InputError

_REFERENCE = re.compile(r"(?!\w+://)(.+\.py):(\w+)")


def is_reference(text: Any) -> bool:
    return isinstance(text, str) and _REFERENCE.fullmatch(text) is not None


def load(reference: str) -> Any:
    """Run the file, which may import its neighbours, and take the name from it."""
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"there is no file {file}")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    names = runpy.run_path(str(path), run_name="walkcensus_user_code")
    if name not in names:
        own = [key for key, value in names.items() if callable(value) and key[0] != "_"]
        raise InputError(f"{file} does not define {name}; it has: {', '.join(own) or 'nothing'}")
    return names[name]
