"""An inspection plan in TOML."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, ValidationError

from partsight.core.errors import InputError, naming
from partsight.core.plan import FORMAT_VERSION, MOST_CHECKS, Check, Plan
from partsight.core.reasons import Reason, about
from partsight.core.settings import problems
from partsight.formats.files import name_key
from partsight.formats.toml import read_toml


def _cause(error: ValidationError, kind: type[BaseModel]) -> Reason:
    first = error.errors()[0]
    if not first["loc"]:
        return Reason("plan-check-not-a-table")
    key = str(first["loc"][0])
    is_misshapen = first["type"] in ("missing", "too_long", "tuple_type", "list_type")
    if first["type"] == "extra_forbidden":
        return Reason("plan-key-unknown", key=key[:40], keys=list(kind.model_fields))
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return Reason("plan-key-missing", key=key)
    if key == "limits" and (is_misshapen or first["input"] == ""):
        return Reason("plan-limits-not-a-pair")
    if is_misshapen and key in ("at", "datums"):
        return Reason("plan-place-not-a-pair", key=key)
    if key == "limits" and first["type"] == "greater_than_equal":
        return Reason("plan-limit-negative")
    return about(f"{key} = {str(first['input'])[:80]}", problems(error)[0].values["cause"])


def check_from(number: int, table: Any) -> Check:
    """A refusal names the check."""
    try:
        return Check.model_validate(table)
    except ValidationError as error:
        name = table.get("name") if isinstance(table, dict) else None
        subject = Reason("check-name", name=str(name)[:80]) if name else Reason("check-number", number=number)
        # An unknown key comes first, as it is likely the missing one misspelt.
        if isinstance(table, dict) and (unknown := [key for key in table if key not in Check.model_fields]):
            cause = Reason("plan-key-unknown", key=unknown[0][:40], keys=list(Check.model_fields))
            raise InputError(about(subject, cause)) from None
        raise InputError(about(subject, _cause(error, Check))) from None


def checks_in(table: dict[str, Any]) -> list[Any]:
    """As they were typed."""
    if not isinstance(checks := table.get("check", []), list):
        raise InputError(Reason("plan-check-not-a-table"))
    if len(checks) > MOST_CHECKS:
        raise InputError(Reason("plan-too-long", count=len(checks), most=MOST_CHECKS))
    return checks


def plan_from(table: dict[str, Any]) -> Plan:
    if isinstance(version := table.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(Reason("plan-from-newer-release"))
    checks = checks_in(table)
    try:
        plan = Plan.model_validate(table | {"check": [check_from(*numbered) for numbered in enumerate(checks, 1)]})
    except ValidationError as error:
        raise InputError(_cause(error, Plan)) from None
    if not plan.check:
        raise InputError(Reason("plan-without-checks"))
    counts = Counter(name_key(check.name) for check in plan.check)
    if repeated := [check.name for check in plan.check if counts[name_key(check.name)] > 1]:
        raise InputError(Reason("check-name-twice", name=repeated[0]))
    return plan


def read_plan(path: Path) -> Plan:
    """An unknown key is refused, as a misspelt one would leave something unchecked."""
    table = read_toml(path)
    with naming(path):
        return plan_from(table)


def drawing_of(plan: Plan) -> Path:
    """From the plan's folder. A path that was typed on Windows also serves elsewhere."""
    return Path(PureWindowsPath(plan.drawing).as_posix()).expanduser()


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):
        return f"{value + 0:.10g}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comments(texts: Iterable[str]) -> list[str]:
    return ["# " + "".join(letter if letter.isprintable() else " " for letter in text) for text in texts]


def _keys(model: BaseModel) -> list[str]:
    given = model.model_dump(mode="json", exclude_unset=True, exclude={"check"})
    return [f"{key} = {_value(value)}" for key, value in given.items() if value not in (None, [])]


def encode_plan(plan: Plan, heading: Sequence[str], remarks: Sequence[str] = ()) -> bytes:
    """With comments: the lines of the `heading`, and any remark for each check."""
    lines = [*_comments(heading), "", *_keys(plan)]
    for index, check in enumerate(plan.check):
        lines += ["", "  ".join(["[[check]]", *_comments(remarks[index : index + 1])]), *_keys(check)]
    return "\n".join([*lines, ""]).encode()
