"""Writes papermill's parameters as Go. Importing this module registers the translator."""

import json
import math
import re
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from papermill.engines import NBClientEngine
from papermill.exceptions import PapermillException
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

__all__ = ["GoTranslator", "NBClientEngine"]

_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|(?:var|const)\s*\(|\w+|[\s\S]"""
)
_DECLARATION = re.compile(r"(?:(var|const)\s+)?(\w+(?:\s*,\s*\w+)*)\s*([^=:]*?)\s*(?:(:?=)\s*(.*))?", re.DOTALL)
_COMPOSITE = re.compile(r"(?:\[\d*\]|map\[(\w+)\])(.+)")


class _Default(NamedTuple):
    keyword: str  # var or const
    type: str  # empty where the declaration doesn't show it
    value: str
    help: str


def _statements(source: str) -> Iterator[tuple[str, str]]:
    """Gives each top-level statement and its comment. Those in a var or const group get its keyword."""
    group, text, comment, depth = "", "", "", 0
    for token in _TOKEN.findall(source + "\n"):
        if token.startswith(("//", "/*")):
            comment = token.strip("/* \r")
        elif depth == 0 and token != "(" and token.endswith("("):
            group = token[:-1].strip() + " "
        elif depth == 0 and token in ("\n", ";", ")"):
            if text.strip():
                yield group + text.strip(), comment
            group, text, comment = "" if token == ")" else group, "", ""
        else:
            depth += token.endswith(("(", "[", "{")) - (token in (")", "]", "}"))
            text += token


def _shown_type(value: str) -> str:
    """Gives the type that a default's literal shows."""
    if value in ("true", "false"):
        return "bool"
    if re.fullmatch(r"-?(\d*\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+)", value, re.IGNORECASE):
        return "float64"
    composite = re.match(r"((?:\[\d*\]|map\[\w+\])+(?:interface\{\}|[\w.]+))\{", value)
    return composite[1] if composite else ""


def _defaults(source: str) -> dict[str, _Default]:
    found = {}
    for statement, comment in _statements(source):
        match = _DECLARATION.fullmatch(statement)
        if not match:
            continue
        keyword, names, kind, operator, value = match.groups("")
        if keyword or (operator == ":=" and not kind):
            value = "" if "," in names else value
            for name in names.split(","):
                found[name.strip()] = _Default(keyword or "var", kind or _shown_type(value), value, comment)
    return found


def _common_type(values: list[Any]) -> str:
    """Gives the narrowest type that holds all the values."""
    kinds = {type(value) for value in values}
    if kinds == {list}:
        return "[]" + _common_type([item for value in values for item in value])
    if kinds == {dict}:
        keys = [key for value in values for key in value] or [""]
        return f"map[{_common_type(keys)}]" + _common_type([item for value in values for item in value.values()])
    for allowed, name in (({bool}, "bool"), ({int}, "int"), ({int, float}, "float64"), ({str}, "string")):
        if kinds and kinds <= allowed:
            return name
    return "any"


def _literal(value: Any, kind: str) -> str:
    """Writes a value for a place of the given type, which may be unknown."""
    if isinstance(value, list | dict):
        composite = _COMPOSITE.fullmatch(kind)
        if not composite or bool(composite[1]) != isinstance(value, dict):
            return _literal(value, _common_type([value]))
        if isinstance(value, list):
            items = [_literal(item, composite[2]) for item in value]
        else:
            items = [f"{_literal(key, composite[1])}: {_literal(item, composite[2])}" for key, item in value.items()]
        return kind + "{" + ", ".join(items) + "}"
    if value is None:
        return "nil"
    # To papermill's -p, only True and False are booleans.
    if isinstance(value, bool) or (kind == "bool" and value in ("true", "false")):
        return str(value).lower()
    if isinstance(value, float) and not math.isfinite(value):
        number = "math.NaN()" if math.isnan(value) else f"math.Inf({1 if value > 0 else -1})"
        return f"float32({number})" if kind == "float32" else number
    if isinstance(value, int | float):
        return f"{value}.0" if isinstance(value, int) and kind.startswith("float") else str(value)
    # Go reads all of JSON's escapes, but allows no byte order mark in source.
    return json.dumps(str(value), ensure_ascii=False).replace("\ufeff", r"\ufeff")


class GoTranslator(Translator):
    """Assigns to the variables of the parameters cell, so that they keep their types, and declares any others."""

    # papermill shows the parameters cell only to inspect, which it calls just before codify.
    _inspected = threading.local()

    @classmethod
    def inspect(cls, parameters_cell: Any) -> list[Parameter]:
        cls._inspected.defaults = defaults = _defaults(parameters_cell["source"])
        return [Parameter(name, d.type or "None", d.value, d.help) for name, d in defaults.items()]

    @classmethod
    def codify(cls, parameters: dict[str, Any], comment: str = "Parameters") -> str:
        defaults = vars(cls._inspected).pop("defaults", {})
        lines = [f"// {comment}"]
        for name, value in parameters.items():
            if not str(name).isidentifier():
                raise PapermillException(f"The parameter {name!r} is not a Go name")
            if default := defaults.get(name):
                literal = _literal(value, default.type)
                if default.keyword == "const":
                    kind = "" if default.type == _shown_type(default.value) else default.type + " "
                    lines.append(f"const {name} {kind}= {literal}")
                else:
                    lines.append(f"{name} = {literal}")
            else:
                lines.append(f"var {name} any" if value is None else f"{name} := {_literal(value, '')}")
        return "\n".join(lines) + "\n"


papermill_translators.register("go", GoTranslator)
