"""Dataclasses of settings as command-line options, so that both spell a setting the same way.

A field becomes an option when its metadata has `help`. Optional keys are `metavar`, and `cli`
for the type that the command line parses where the field's own is too rich.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

import typer


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter of `command` into options, and gather them on the call."""
    parameters: dict[str, inspect.Parameter] = {}
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            for field in _fields(parameter.annotation):
                parameters.setdefault(field.name, _option(parameter.annotation, field))
        else:
            parameters[name] = parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
    own = inspect.signature(command).parameters.keys() - groups.keys()

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        built = {
            name: group(
                **{f.name: given[f.name] for f in _fields(group) if given[f.name] is not None}
            )
            for name, group in groups.items()
        }
        command(**built, **{name: given[name] for name in own})

    gathered.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    gathered.__annotations__ = {name: p.annotation for name, p in parameters.items()}
    return gathered


def _fields(group: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(group) if "help" in field.metadata]


_hints = functools.cache(get_type_hints)


def _option(group: Any, field: dataclasses.Field[Any]) -> inspect.Parameter:
    flag = field.metadata.get("flag") or "--" + field.name.replace("_", "-")
    kind = field.metadata.get("cli") or _hints(group)[field.name]
    if kind == bool | None or field.default is True:
        flag += f"/--no-{flag[2:]}"
    option = typer.Option(flag, help=field.metadata["help"], metavar=field.metadata.get("metavar"))
    plain = isinstance(field.default, bool | int | float | str)
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default if plain else None,
        annotation=Annotated[kind, option],
    )
