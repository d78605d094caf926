"""A user's own walks and statistics in a study: their names, parameters and way to the workers."""

import hashlib
import inspect
import itertools
import pickle
import site
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from crawler.estimators.catalogue import require_known
from crawler.lab.cells import combinations
from crawler.measures import FUNCTIONS, Measures
from crawler.options import listed, parameters
from crawler.references import is_reference, load
from oracles.errors import InputError

Function = Callable[..., Any]


@dataclass(frozen=True)
class UserCode:
    """The functions of a study that are not the package's own, by name."""

    walks: Mapping[str, Function]
    functions: Mapping[str, Function]
    """Those among the measures, each under a key such as `statistics slope`."""

    @classmethod
    def of(cls, methods: Mapping[str, str | Function], measures: Measures) -> "UserCode":
        walks = {name: method for name, method in methods.items() if callable(method)}
        kinds = {kind: getattr(measures, kind) for kind in FUNCTIONS}
        return cls(walks, {f"{kind} {n}": f for kind, fs in kinds.items() for n, f in fs.items()})

    def measures(self) -> dict[str, dict[str, Function]]:
        """`functions` as keyword arguments of `estimate`."""
        arguments: dict[str, dict[str, Function]] = {}
        for key, function in self.functions.items():
            kind, _, name = key.partition(" ")
            arguments.setdefault(kind, {})[name] = function
        return arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (_pickled(self.walks), _pickled(self.functions))

    @cached_property
    def digests(self) -> dict[str | None, str]:
        """For each walk, and under None for the other functions. Editing the code changes them."""
        parts: dict[str | None, Mapping[str, Function]] = {None: self.functions}
        parts |= {name: {name: walk} for name, walk in self.walks.items()}
        return {name: _digest(functions) for name, functions in parts.items()}


def named_methods(methods: Any) -> dict[str, str | Function]:
    """Each method under the name that a study shows for it."""
    distinct = [
        load(each) if is_reference(each) else each for each in dict.fromkeys(listed(methods))
    ]
    taken = {each for each in distinct if isinstance(each, str)}
    named: dict[str, str | Function] = {}
    for method in distinct:
        if isinstance(method, str):
            require_known(method)
            named[method] = method
        elif callable(method):
            name = getattr(getattr(method, "func", method), "__name__", type(method).__name__)
            names = (name if n == 1 else f"{name} {n}" for n in itertools.count(1))
            named[next(each for each in names if each not in {*taken, *named})] = method
        else:
            raise InputError(f"a method is a name or an async function, not {method!r}")
    return named


def swept_params(
    methods: Mapping[str, str | Function], params: Mapping[str, Any]
) -> dict[str, list[dict[str, Any]]]:
    """For each method, every combination of the values of those `params` that it takes."""
    taken = {
        name: {} if isinstance(method, str) else {p: params[p] for p in params if _takes(method, p)}
        for name, method in methods.items()
    }
    if unused := params.keys() - {name for each in taken.values() for name in each}:
        raise InputError(f"no walk in this study has a parameter called {min(unused)!r}")
    return {name: list(map(parameters, combinations(each))) for name, each in taken.items()}


def _takes(walk: Function, name: str) -> bool:
    taken = list(inspect.signature(walk).parameters.values())[1:]
    return any(each.name == name or each.kind is each.VAR_KEYWORD for each in taken)


def _own_modules(functions: Mapping[str, Function]) -> list[ModuleType]:
    """The modules outside Python's own folders that hold the functions, or that their files use."""
    plain = [getattr(function, "func", function) for function in functions.values()]
    used = [*plain, *(each for f in plain for each in getattr(f, "__globals__", {}).values())]
    found = {each if inspect.ismodule(each) else inspect.getmodule(each) for each in used}
    installed = (sys.prefix, sys.base_prefix, site.getusersitepackages())
    return [
        module
        for module in sorted(filter(None, found), key=lambda module: module.__name__)
        if not (getattr(module, "__file__", None) or sys.prefix).startswith(installed)
        and sys.modules.get(module.__name__) is module
    ]


def _pickled(functions: Mapping[str, Function]) -> bytes:
    """What comes from a lone file goes by value, since a worker could not import that file."""
    scripts = [module for module in _own_modules(functions) if not module.__package__]
    for module in scripts:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(dict(functions)))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"{', '.join(functions)} cannot be sent to a worker or told apart in a journal: {error}"
        ) from error
    finally:
        for module in scripts:
            cloudpickle.unregister_pickle_by_value(module)


def _unpickled(*parts: bytes) -> UserCode:
    return UserCode(*map(pickle.loads, parts))


def _digest(functions: Mapping[str, Function]) -> str:
    digest = hashlib.sha256(_pickled(functions))
    for module in _own_modules(functions):
        if module.__package__ and (path := Path(module.__file__ or "")).is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()
