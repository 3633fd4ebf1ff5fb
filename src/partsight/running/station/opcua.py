"""The station as an OPC UA server, for a PLC."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import count
from math import nan
from pathlib import Path
from typing import Any

from asyncua import Server, ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server import binary_server_asyncio
from asyncua.server.uaprocessor import UaProcessor
from asyncua.ua.ua_binary import nodeid_from_binary
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from partsight.core.errors import InputError, explained, naming
from partsight.core.reasons import Reason, Voice
from partsight.core.settings import TriggerSettings
from partsight.formats.files import files_in, read_bytes
from partsight.running.station._answer import Status
from partsight.running.station._station import Station
from partsight.running.station.access import is_guarded, is_user

NAMESPACE = "urn:partsight"
_TICK_SECONDS = 0.05
_TICKS_A_BEAT = 20
_MOST_CALLS_AT_ONCE = 8
_log = logging.getLogger(__name__)
_TEXT, _FLAG, _COUNT, _NUMBER = (
    ua.VariantType.String,
    ua.VariantType.Boolean,
    ua.VariantType.UInt32,
    ua.VariantType.Double,
)


def _variables(status: Status, voice: Voice) -> dict[str, ua.Variant]:
    """The counts and the flags come last, so that a client that waits for those finds the rest in place."""
    last = status.last
    measurements = last.measurements if last else {}
    return {
        "Recipe": ua.Variant(status.recipe, _TEXT),
        "Recipes": ua.Variant(status.recipes, _TEXT, is_array=True),
        "Fault": ua.Variant((status.fault and status.fault.code) or "", _TEXT),
        "LastSerial": ua.Variant(last.serial if last else "", _TEXT),
        "LastVerdict": ua.Variant(last.verdict if last else "", _TEXT),
        "LastReasonCode": ua.Variant(last.reason_code if last else "", _TEXT),
        "LastReason": ua.Variant(voice(last.reason or "") if last else "", _TEXT),
        "LastSeconds": ua.Variant(last.seconds if last else 0.0, _NUMBER),
        "MeasurementNames": ua.Variant(list(measurements), _TEXT, is_array=True),
        "Measurements": ua.Variant(
            [nan if value is None else value for value in measurements.values()], _NUMBER, is_array=True
        ),
        "Passed": ua.Variant(status.counts["pass"], _COUNT),
        "Failed": ua.Variant(status.counts["fail"], _COUNT),
        "Unknown": ua.Variant(status.counts["unknown"], _COUNT),
        "Total": ua.Variant(sum(status.counts.values()), _COUNT),
        "Busy": ua.Variant(status.busy, _FLAG),
        "Ready": ua.Variant(status.ready, _FLAG),
    }


def _certificate(path: Path) -> x509.Certificate:
    with naming(path):
        content = read_bytes(path, limit_mb=1)
        try:
            return (x509.load_pem_x509_certificate if b"-----" in content else x509.load_der_x509_certificate)(content)
        except ValueError as error:
            raise InputError(Reason("server-certificate-unusable", message=str(error))) from None


class _Doorman:
    """asyncua's own would make anyone who calls himself admin an administrator. Nobody is one here."""

    def __init__(self, settings: TriggerSettings) -> None:
        self._settings = settings
        self.is_guarded = is_guarded(settings)
        paths = files_in(settings.trusted, [".der", ".pem", ".crt", ".cer"]) if settings.trusted else []
        self._trusted = [_certificate(path).public_bytes(Encoding.DER) for path in paths]
        if self.is_guarded and not paths:
            raise InputError(Reason("no-trusted-certificate", folder=settings.trusted))

    def get_user(
        self,
        iserver: object,
        username: str | None = None,
        password: str | None = None,
        certificate: bytes | None = None,
    ) -> Any:
        """`certificate` is that of the encrypted channel, perhaps with its issuers after it; None on a plain one."""
        is_trusted = any((certificate or b"").startswith(known) for known in self._trusted)
        if self.is_guarded and not (is_trusted and is_user(self._settings, username, password)):
            _log.info("A client was refused for its %s", "user or password" if is_trusted else "certificate")
            return None
        return User(role=UserRole.User)


class _Connection(UaProcessor):  # type: ignore[misc]
    """asyncua answers one request at a time, so a client's watchdog would give up during an inspection."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._calls: set[asyncio.Task[bool]] = set()

    async def process_message(self, seqhdr: Any, body: Any) -> bool:
        is_call = nodeid_from_binary(body.copy()) == ua.NodeId(ua.ObjectIds.CallRequest_Encoding_DefaultBinary)
        answering = super().process_message(seqhdr, body)
        if not is_call or len(self._calls) >= _MOST_CALLS_AT_ONCE:
            return bool(await answering)
        call = asyncio.create_task(answering)
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        return True


def _arguments(*names: str) -> list[ua.Argument]:
    return [ua.Argument(Name=name, DataType=ua.NodeId(_TEXT.value), ValueRank=-1) for name in names]


class _Service:
    def __init__(self, station: Station, settings: TriggerSettings, voice: Voice) -> None:
        self._station = station
        self._settings = settings
        self._voice = voice
        self._doorman = _Doorman(settings)
        self._nodes: dict[str, Any] = {}
        self._shown: dict[str, str] = {}
        self.is_stopping = threading.Event()

    async def _secure(self, server: Any) -> None:
        settings = self._settings
        if not (self._doorman.is_guarded and settings.tls_cert):
            server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
            server.set_identity_tokens([ua.AnonymousIdentityToken])
            return
        certificate = _certificate(settings.tls_cert)
        for extension in certificate.extensions:  # clients insist that the server's name is its certificate's
            if isinstance(extension.value, x509.SubjectAlternativeName):
                for uri in extension.value.get_values_for_type(x509.UniformResourceIdentifier)[:1]:
                    await server.set_application_uri(uri)
        try:
            await server.load_certificate(certificate.public_bytes(Encoding.DER), "der")
            key = read_bytes(settings.tls_key or Path(), limit_mb=1)
            await server.load_private_key(key, format="pem" if b"-----" in key else "der")
        except (ValueError, TypeError) as error:
            raise InputError(Reason("server-certificate-unusable", message=str(error))) from None
        kinds = ua.SecurityPolicyType
        server.set_security_policy([kinds.Basic256Sha256_SignAndEncrypt, kinds.Aes128Sha256RsaOaep_SignAndEncrypt])
        server.set_identity_tokens([ua.UserNameIdentityToken])

    async def _show(self) -> None:
        for name, value in _variables(self._station.status(), self._voice).items():
            if self._shown.get(name) != repr(value.Value):
                self._shown[name] = repr(value.Value)
                await self._nodes[name].write_value(value)

    def _method(self, work: Callable[..., list[str]], argument_count: int) -> Callable[..., Any]:
        async def call(parent: object, *arguments: ua.Variant) -> list[ua.Variant] | ua.StatusCode:
            if len(arguments) != argument_count or any(one.VariantType != _TEXT or one.is_array for one in arguments):
                return ua.StatusCode(ua.StatusCodes.BadInvalidArgument)
            texts = await asyncio.to_thread(work, *(argument.Value or "" for argument in arguments))
            await self._show()
            return [ua.Variant(text, _TEXT) for text in texts]

        return call

    def _inspect(self, serial: str) -> list[str]:
        answer = self._station.inspect(serial, trigger="opcua")
        return [answer.verdict, answer.reason_code]

    def _select(self, name: str) -> list[str]:
        try:
            self._station.select(name)
        except Exception as error:
            reason = explained(error).reason
            return [reason.code or "internal-error", self._voice(reason)]
        return ["", ""]

    def _reset(self) -> list[str]:
        self._station.reset_counts()
        return []

    async def _build(self) -> Any:
        binary_server_asyncio.UaProcessor = _Connection  # the server takes no class of ours
        server = Server(user_manager=self._doorman)
        await server.init()
        host = self._settings.host
        server.set_endpoint(f"opc.tcp://{f'[{host}]' if ':' in host else host}:{self._settings.opcua_port}/")
        server.set_server_name("partsight")
        await self._secure(server)
        space = await server.register_namespace(NAMESPACE)

        def named(name: str) -> tuple[str, str]:
            """A PLC's program holds these ids, so they never change."""
            return f"ns={space};s=Station.{name}", f"{space}:{name}"

        station = await server.nodes.objects.add_object(f"ns={space};s=Station", f"{space}:Station")
        for name, value in (
            _variables(self._station.status(), self._voice) | {"Heartbeat": ua.Variant(0, _COUNT)}
        ).items():
            self._nodes[name] = await station.add_variable(*named(name), value)
        methods: dict[str, tuple[Callable[..., list[str]], list[str], list[str]]] = {
            "Inspect": (self._inspect, ["serial"], ["verdict", "reason_code"]),
            "SelectRecipe": (self._select, ["name"], ["reason_code", "reason"]),
            "ResetCounts": (self._reset, [], []),
        }
        for name, (work, takes, gives) in methods.items():
            await station.add_method(
                *named(name), self._method(work, len(takes)), _arguments(*takes), _arguments(*gives)
            )
        return server

    async def serve(self, started: Future[None]) -> None:
        try:
            server = await self._build()
            await server.start()
        except OSError as error:
            settings = self._settings
            started.set_exception(
                InputError(
                    Reason("cannot-listen", host=settings.host, port=settings.opcua_port, message=error.strerror)
                )
            )
            return
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(None)
        for tick in count():
            if self.is_stopping.is_set():
                break
            await self._show()
            if not tick % _TICKS_A_BEAT:
                await self._nodes["Heartbeat"].write_value(ua.Variant(tick // _TICKS_A_BEAT % 2**32, _COUNT))
            await asyncio.sleep(_TICK_SECONDS)
        await server.stop()


@contextmanager
def serving_opcua(station: Station, settings: TriggerSettings, voice: Voice) -> Iterator[None]:
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # it warns of every client that leaves
    service = _Service(station, settings, voice)
    started = Future[None]()
    thread = threading.Thread(target=lambda: asyncio.run(service.serve(started)), daemon=True)
    thread.start()
    try:
        started.result()
        yield
    finally:
        service.is_stopping.set()
        thread.join(5)
