"""Listening, and opening the browser."""

from __future__ import annotations

import os
import socket
import ssl
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp

from partsight.core.errors import InputError
from partsight.core.logs import logging_to_file
from partsight.core.network import is_loopback
from partsight.core.reasons import Reason
from partsight.core.settings import ServeSettings, TriggerSettings
from partsight.formats.files import write_whole
from partsight.web._bench import Bench
from partsight.web._gate import Gate
from partsight.web._guard import Guard
from partsight.web._sign_in import forwarding_page
from partsight.workspace.access import ACCESS_FOLDER, SHORTEST_TOKEN, make_private, stored_token
from partsight.workspace.folder import LOG_NAME, opened

_MOST_CONNECTIONS = 200


def _given_token(settings: ServeSettings) -> str | None:
    token = settings.token.get_secret_value() if settings.token else None
    is_on_network = settings.allow_host or not is_loopback(settings.host)
    if (token or is_on_network) and len(token or "") < SHORTEST_TOKEN:
        raise InputError(Reason("network-needs-token", least=SHORTEST_TOKEN))
    return token


def listener_on(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        message = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise InputError(Reason("cannot-listen", host=host, port=port, message=message)) from None


def _address(listener: socket.socket, *, is_encrypted: bool) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "localhost"
    elif ":" in host:
        host = f"[{host}]"
    scheme = "https" if is_encrypted else "http"
    return f"{scheme}://{host}:{port}/"


def _open_browser(root: Path, link: str) -> None:
    """Every user can read a program's arguments, so the browser gets a private file that leads to the link."""
    path = root / ACCESS_FOLDER / "open.html"
    write_whole(path, forwarding_page(link).encode())
    path.chmod(0o600)
    threading.Thread(target=webbrowser.open, args=(path.as_uri(),), daemon=True).start()


def guarded_config(
    app: ASGIApp, settings: ServeSettings | TriggerSettings, hosts: list[str], most_bytes: int
) -> uvicorn.Config:
    names = list(hosts)
    if not is_loopback(settings.host):
        names += [settings.host, socket.gethostname()]
    config = uvicorn.Config(
        Guard(app, names, most_bytes),
        log_level="warning",  # an access log would hold the token
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=2,
        proxy_headers=False,
        server_header=False,
        ws="none",
        lifespan="off",
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    try:
        config.load()
    except (ssl.SSLError, FileNotFoundError) as error:
        raise InputError(Reason("server-certificate-unusable", message=str(error))) from None
    return config


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    earlier = tempfile.tempdir
    tempfile.tempdir = str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = earlier


def run(settings: ServeSettings, ready: Callable[[str], None]) -> None:
    given_token = _given_token(settings)
    if settings.tls_key and not settings.tls_cert:
        raise InputError(Reason("server-key-without-certificate"))
    with opened(settings.workspace) as files, closing(Bench(files, settings)) as bench:
        make_private(files.root)
        token = given_token or stored_token(files.root)
        # Only a token that the user gives can put the workbench on a network, and there nobody is a guest.
        gate = Gate(bench, token, admits_guests=not given_token)
        config = guarded_config(gate, settings, settings.allow_host, settings.max_upload_mb * 1_000_000)
        with (
            logging_to_file(files.root / LOG_NAME, secret=token),
            _temporary_files_in(files.root / "scratch"),  # large uploads wait in those
            listener_on(settings.host, settings.port) as listener,
        ):
            bench.warm_up()
            address = _address(listener, is_encrypted=bool(settings.tls_cert))
            link = f"{address}?token={quote(token, safe='')}"
            ready(address if given_token else link)
            if not settings.no_browser:
                _open_browser(files.root, link)
            uvicorn.Server(config).run([listener])
