"""Refusals, notes and verdicts as data: a code with values, worded from one catalogue for each language.

A catalogue is the TOML files in `catalogues/LANGUAGE/`. Its wordings are Python format strings:

- `{size_mm:.2f}` is a value. A list is joined with commas, or with the text after the colon.
- `{option.height}` is an option's name, as the reader's interface spells it.
- A value may itself be a reason. One named `cause` lends its code to the whole.
- Within `in-settings-file`, options are spelled as the keys of such a file, whatever the interface.
- The key `"CODE@page"` gives other words for the workbench.
"""

from __future__ import annotations

import os
import sys
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, TypeAlias, get_args

Language = Literal["en", "it"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
CATALOGUES = Path(__file__).with_name("catalogues")


@dataclass(frozen=True)
class Option:
    """A setting's name as a value, for a wording that can be about any option."""

    name: str


Value: TypeAlias = "str | int | float | Path | Option | Sequence[Value] | None"


@cache
def catalogue(language: Language) -> dict[str, str]:
    wordings: dict[str, str] = {}
    for path in sorted((CATALOGUES / language).glob("*.toml")):
        wordings |= tomllib.loads(path.read_text(encoding="utf-8"))
    return wordings


def _as_setting(name: str) -> str:
    return f"`{name}`"


@dataclass(frozen=True)
class Voice:
    """How an interface words reasons. The default is that of Python and of stored results."""

    language: Language = "en"
    spell_option: Callable[[str], str] = _as_setting
    variant: str | None = None

    def __call__(self, text: str) -> str:
        """A reason in this voice. Plain text, and a stored reason that this release cannot word, stay as they are."""
        if not isinstance(text, Reason) or text.key is None:
            return str(text)
        try:
            return self.worded(text.key, text.values)
        except (LookupError, TypeError, ValueError):
            return str(text)

    def worded(self, key: str, values: Mapping[str, Any]) -> str:
        wordings = catalogue(self.language)
        wording = wordings.get(f"{key}@{self.variant}") or wordings[key]
        voice = replace(self, spell_option=str) if key == "in-settings-file" else self
        return _Wording(voice).vformat(wording, (), values)


class _Wording(Formatter):
    def __init__(self, voice: Voice) -> None:
        self._voice = voice

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        prefix, dot, name = field_name.partition(".")
        return Option(name) if dot and prefix == "option" else kwargs[field_name], field_name

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list):
            return (format_spec or ", ").join(self.format_field(item, "") for item in value)
        if isinstance(value, Option):
            return self._voice.spell_option(value.name)
        return format(self._voice(value) if isinstance(value, str) else value, format_spec)


def _plain(value: Any) -> Any:
    """Of the types that JSON can hold, but for reasons and options."""
    if isinstance(value, Path):
        value = os.fspath(value)
    if isinstance(value, Reason | Option):
        return value
    if isinstance(value, str):
        return value.encode(errors=sys.getfilesystemencodeerrors()).decode(errors="backslashreplace")
    if hasattr(value, "tolist"):  # NumPy's numbers
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, Sequence) else value


def _as_data(value: Any) -> Any:
    if isinstance(value, Reason):
        return value.data or str(value)
    if isinstance(value, Option):
        return {"option": value.name}
    return [_as_data(item) for item in value] if isinstance(value, list) else value


def _from_data(data: Any) -> Any:
    if isinstance(data, list):
        return [_from_data(item) for item in data]
    if not isinstance(data, dict):
        return data
    if "option" in data:
        return Option(data["option"])
    return Reason(data["key"], **{name: _from_data(value) for name, value in data["values"].items()})


class Reason(str):
    """Why something was refused, noted or judged. As text it is the English wording.

    >>> reason = Reason("about", subject="a.png", cause=Reason("out-of-memory"))
    >>> reason, reason.code
    ('a.png: there is not enough memory for it', 'out-of-memory')
    >>> Voice("it")(reason)
    'a.png: la memoria non basta'
    """

    key: str | None  # in the catalogue
    values: dict[str, Any]

    def __new__(cls, key: str, /, **values: Value) -> Reason:
        plain = {name: _plain(value) for name, value in values.items()}
        return cls._of(Voice().worded(key, plain), key, plain)

    @classmethod
    def _of(cls, text: str, key: str | None, values: dict[str, Any]) -> Reason:
        reason = str.__new__(cls, text)
        reason.key = key
        reason.values = values
        return reason

    @classmethod
    def stored(cls, text: str, data: object = None) -> Reason:
        """From its text and its `data`. If those are missing or from another release, it has the text and no code."""
        if isinstance(text, Reason):
            return text
        try:
            reason = _from_data(data)
            return cls._of(text, reason.key, reason.values)
        except (AttributeError, LookupError, TypeError, ValueError):
            return cls._of(text, None, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (str(self), self.key, self.values)

    @property
    def code(self) -> str | None:
        """The stable name by which a program knows this kind of reason."""
        cause = self.values.get("cause")
        first = cause[0] if isinstance(cause, list) else cause
        return first.code if isinstance(first, Reason) else self.key

    @property
    def data(self) -> dict[str, Any] | None:
        """As JSON, from which it can be worded again."""
        if self.key is None:
            return None
        return {"key": self.key, "values": {name: _as_data(value) for name, value in self.values.items()}}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def kept(value: Any, as_text: Callable[[Any], str]) -> Reason:
            return value if isinstance(value, Reason) else cls.stored(as_text(value))

        return core_schema.no_info_wrap_validator_function(kept, core_schema.str_schema())


def about(subject: str | Path, cause: Reason) -> Reason:
    """The cause, after the name of the file or the thing that it concerns."""
    return Reason("about", subject=subject, cause=cause)


def together(reasons: Sequence[Reason]) -> Reason:
    """Several as one, which has the code of the first."""
    return reasons[0] if len(reasons) == 1 else Reason("together", cause=reasons)
