"""Who may trigger a station. On loopback anyone on this computer may, and beyond it only a known user over TLS."""

from __future__ import annotations

import hmac

from partsight.core.errors import InputError
from partsight.core.network import is_loopback
from partsight.core.reasons import Option, Reason
from partsight.core.settings import TriggerSettings

SHORTEST_PASSWORD = 16


def is_guarded(settings: TriggerSettings) -> bool:
    """Whether clients must sign in. Half a guard is refused."""
    needed = ["tls_cert", "tls_key", "user", "password", *(["trusted"] if settings.opcua_port else [])]
    lacking = [Option(name) for name in needed if not getattr(settings, name)]
    if is_loopback(settings.host) and len(lacking) == len(needed):
        return False
    if lacking:
        raise InputError(Reason("station-needs-guard", names=lacking))
    if settings.password and len(settings.password.get_secret_value()) < SHORTEST_PASSWORD:
        raise InputError(Reason("password-too-short", least=SHORTEST_PASSWORD))
    return True


def is_user(settings: TriggerSettings, user: str | None, password: str | None) -> bool:
    if not (settings.user and settings.password):
        return False
    pairs = ((user, settings.user), (password, settings.password.get_secret_value()))
    matches = [
        hmac.compare_digest((shown or "").encode(errors="replace"), true.encode(errors="replace"))
        for shown, true in pairs
    ]
    return all(matches)
