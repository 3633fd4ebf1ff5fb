"""A machine profile in TOML: the user's own, or a shipped one."""

from __future__ import annotations

from pathlib import Path

from pydantic import ValidationError

from partsight.core.errors import InputError
from partsight.core.machine import Machine
from partsight.core.reasons import Reason, about
from partsight.core.settings import problems
from partsight.formats.toml import read_toml

SHIPPED_MACHINES = {path.stem: path for path in sorted(Path(__file__).with_name("machines").glob("*.toml"))}


def is_shipped(machine: Machine) -> bool:
    return any(machine == read_machine(path) for path in SHIPPED_MACHINES.values())


def read_machine(path: Path) -> Machine:
    """By its file or a shipped one's name. An unknown key is refused, as a misspelt limit would be no limit."""
    if not path.is_file() and not path.suffix:
        if str(path).lower() not in SHIPPED_MACHINES:
            raise InputError(Reason("machine-unknown", name=path, names=list(SHIPPED_MACHINES)))
        path = SHIPPED_MACHINES[str(path).lower()]
    try:
        return Machine.model_validate(read_toml(path))
    except ValidationError as error:
        first = error.errors()[0]
        by_type = {"extra_forbidden": Reason("profile-key-unknown"), "missing": Reason("profile-key-missing")}
        cause = by_type.get(first["type"]) or problems(error)[0].values["cause"]
        key = ".".join(str(part) for part in first["loc"] if not str(part).endswith("Axis"))
        raise InputError(about(path, about(key, cause) if key else cause)) from None
