"""The command `station`, from a PLC's, a program's and an operator's side."""

import json
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from asyncua import ua
from asyncua.sync import Client
from process_helpers import PARTSIGHT, free_port, is_listening, started, until
from station_helpers import certificate, recipes, recording

from partsight.cli import main

PASSWORD = "a long enough password"


def command(folder, names, *options):
    recipe = recipes(folder, "deadline_seconds = 60")
    return ["station", "--recipe", recipe, "--camera", recording(folder, names), "-o", folder / "out", *options]


@contextmanager
def station(folder, names, *options, **process):
    opcua, http = free_port(), free_port()
    arguments = command(folder, names, "--opcua-port", opcua, "--http-port", http, *options)
    with started(*PARTSIGHT, *arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **process):
        until(lambda: is_listening(http), 200)
        yield f"opc.tcp://127.0.0.1:{opcua}", http


@contextmanager
def plc(address, user=None, password=None, keys=None):
    client = Client(address, timeout=90)
    try:
        if user:
            client.set_user(user)
            client.set_password(password)
        if keys:
            client.application_uri = f"urn:{keys[0].stem}"
            client.set_security_string(f"Basic256Sha256,SignAndEncrypt,{keys[0]},{keys[1]}")
        client.connect()
        yield client, client.get_node(f"ns={client.get_namespace_index('urn:partsight')};s=Station")
    finally:
        client.disconnect()


def test_plc_and_program_trigger_read_and_change_the_recipe(tmp_path):
    with station(tmp_path, ["good", "wide", "dark", "wide", "good"]) as (address, port), plc(address) as (_, node):

        def read(*names):
            return [node.get_child(f"2:{name}").read_value() for name in names]

        assert read("Ready", "Busy", "Recipe", "Recipes") == [True, False, "washer", ["loose", "washer"]]
        assert [node.call_method("2:Inspect", f"s{n}")[0] for n in range(2)] == ["pass", "fail"]
        measured = dict(zip(*read("MeasurementNames", "Measurements"), strict=True))
        assert measured["least_deviation_mm"] == pytest.approx(-0.5, abs=0.03)
        assert node.call_method("2:Inspect", "s2") == ["unknown", "too-dark"]
        assert read("Passed", "Failed", "Unknown", "Total", "LastSerial", "Fault") == [1, 1, 1, 3, "s2", "too-dark"]
        assert node.call_method("2:SelectRecipe", "../x")[0] == "recipe-unknown"
        assert node.call_method("2:SelectRecipe", "loose") == ["", ""]
        assert node.call_method("2:Inspect", "s3")[0] == "pass"
        beat = read("Heartbeat")
        assert until(lambda: read("Heartbeat") > beat)
        for refused in (
            lambda: node.call_method("2:Inspect", 7),
            lambda: node.get_child("2:Passed").write_value(ua.UInt32(9)),
            lambda: node.add_variable(2, "Mine", 1),
        ):
            with pytest.raises(ua.UaStatusCodeError):
                refused()

        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as http:
            assert http.post("/inspect", headers={"Origin": "http://other.invalid"}).status_code == 403
            answer = http.post("/inspect", json={"serial": 17}).json()
            assert (answer["verdict"], answer["folder"]) == ("pass", str(tmp_path / "out/17"))
            assert http.get("/frame.jpg").content.startswith(b"\xff\xd8")
            assert http.post("/inspect").json()["reason_code"] == "recording-ended"
            assert http.post("/recipe", json={"name": "none"}).json()["reason_code"] == "recipe-unknown"
            assert http.get("/status").json()["counts"] == {"pass": 3, "fail": 1, "unknown": 2, "done": 0}
            assert not any(http.delete("/counts").json()["counts"].values())
        assert until(lambda: read("Total") == [0])


def test_guarded_station_takes_only_its_user_with_a_trusted_certificate(tmp_path):
    own, trusted, stranger = (certificate(tmp_path / name, name) for name in ("station", "plc", "stranger"))
    guard = ["--tls-cert", own[0], "--tls-key", own[1], "--trusted", tmp_path / "plc", "--user", "line"]
    with station(tmp_path, ["dark"] * 2, *guard, env={"PARTSIGHT_PASSWORD": PASSWORD}) as (address, port):
        for refused in (
            (),
            ("line", PASSWORD),
            (None, None, trusted),
            ("line", "wrong", trusted),
            ("line", PASSWORD, stranger),
        ):
            with pytest.raises(ua.UaError), plc(address, *refused):
                pass
        with plc(address, "line", PASSWORD, trusted) as (_, node):
            assert node.call_method("2:Inspect", "a") == ["unknown", "too-dark"]
        trust = ssl.create_default_context(cafile=own[0])
        with httpx.Client(base_url=f"https://localhost:{port}", verify=trust, trust_env=False) as http:
            statuses = [
                http.post("/inspect", auth=auth).status_code for auth in (None, ("line", "wrong"), ("line", PASSWORD))
            ]
        assert statuses == [401, 401, 200]
    assert len(list(tmp_path.glob("out/[!.]*/result.json"))) == 2
    assert PASSWORD not in (tmp_path / "out/.station.log").read_text()


@pytest.mark.parametrize("options", [["--host", "0.0.0.0"], ["--user", "line"]])
def test_station_does_not_listen_beyond_loopback_or_half_guarded(tmp_path, capsys, options):
    assert main(list(map(str, command(tmp_path, ["good"], "--opcua-port", free_port(), *options)))) == 2
    assert "needs certificates and a user" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_each_line_that_is_typed_triggers_with_its_serial_number(tmp_path):
    arguments = [*PARTSIGHT, *map(str, command(tmp_path, ["good", "wide"], "--json"))]
    done = subprocess.run(arguments, input=b"A-1\r\n\r\n", capture_output=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["input"], line["status"]) for line in lines] == [("A-1", "pass"), ("", "fail")]
    assert done.returncode == 1
    assert len(list(tmp_path.glob("out/*/photo.png"))) == 2
