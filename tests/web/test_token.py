import hashlib
import re
import stat
import subprocess
import sys

import pytest
from camera_helpers import board, photo_of
from helpers import save, unix_only
from playwright.sync_api import expect
from process_helpers import PARTSIGHT, started, until
from web_helpers import TOKENS, post, program, serving

from partsight.cli import main
from partsight.web import _commands, _engraving, _files, _results, _teaching
from partsight.workspace.access import make_private, stored_token
from partsight.workspace.folder import opened


@pytest.fixture
def guest(address):
    with program(address) as client:
        yield client


@pytest.fixture
def traced(client, washer_file):
    return post(client, "outline", washer_file, px_per_mm="20", height="4").json()


@pytest.fixture
def drawing(client, traced, tmp_path):
    path = tmp_path / "kept.dxf"
    path.write_bytes(client.get(traced["links"]["outline.dxf"]).content)
    return path


def test_guest_gets_the_sign_in_page_and_the_documents(guest):
    assert [guest.get(path).status_code for path in ("/", "/api/health", "/openapi.json")] == [200] * 3
    assert 'name="token"' in guest.get("/").text
    assert "Accedi" in guest.get("/", headers={"Accept-Language": "it-IT,it;q=0.9"}).text
    assert guest.get("/?token=wrong").status_code == 401


def test_every_other_route_needs_the_token(guest, traced):
    routes = [route for module in (_files, _results, _engraving, _teaching) for route in module.router.routes]
    routes += [route for route in _commands.router.routes if "POST" not in route.methods]
    assert len(routes) > 20
    for route in routes:
        path = re.sub(r"\{.*?\}", traced["id"], route.path)
        assert {guest.request(method, path).status_code for method in route.methods} == {401}, route.path
    assert guest.get(traced["links"]["outline.dxf"]).status_code == 401


def test_guests_links_open_its_own_files_and_nothing_else(guest, client, traced, washer_file):
    answer = post(guest, "outline", washer_file, px_per_mm="11").json()
    links = answer["links"]
    assert {name: hashlib.sha256(guest.get(links[name]).content).hexdigest() for name in answer["files"]} == answer[
        "files"
    ]
    assert answer["id"] in [entry["id"] for entry in client.get("/api/results").json()]
    link = links["outline.dxf"]
    altered = [
        link.replace(answer["id"], traced["id"]),
        link.replace("outline.dxf", "result.json"),
        link.partition("/files/")[0],
        link.partition("/results/")[0] + "/results",
        re.sub("[0-9a-f]{64}", "0" * 64, link),
        f"/api/results/{answer['id']}/files/outline.dxf",
    ]
    assert [guest.get(path).status_code for path in altered] == [401] * len(altered)
    assert guest.delete(link).status_code == 401


def test_guest_cannot_name_what_is_stored(guest, client, traced, drawing, washer_file):
    stored = client.put("/api/files/drawing?name=kept.dxf", content=drawing.read_bytes()).json()
    answers = [
        *(
            post(guest, "compare", washer_file, px_per_mm="20", tolerance_mm="0.1", drawing=key)
            for key in (stored["id"], "kept.dxf", "absent.dxf")
        ),
        *(guest.post("/api/engrave", data={"file": key, "text": "A"}) for key in (traced["id"], "kept.dxf")),
        guest.post("/api/outline", data={"file": washer_file.name}),
        guest.post("/api/calibrate", data={"file": washer_file.name, "square_mm": "5"}),
    ]
    assert [answer.status_code for answer in answers] == [401] * len(answers)


def test_guests_files_work_and_stay_out_of_the_owners_lists(guest, client, drawing, washer_file, tmp_path):
    before = [client.get(f"/api/files/{kind}").json() for kind in ("drawing", "calibration")]
    compared = post(guest, "compare", washer_file, px_per_mm="20", tolerance_mm="0.2", drawing=drawing).json()
    assert compared["verdict"] == "pass"
    engraved = post(guest, "engrave", drawing, height="4", surface="outer", text="A", power="9", feed="300").json()
    assert "G93" in guest.get(engraved["links"]["toolpath.nc"]).text
    calibrated = post(guest, "calibrate", save(tmp_path / "più 1.png", photo_of(board())), square_mm="6.5").json()
    assert guest.get(calibrated["links"]["più 1.json"]).json()["residual_rms_px"] < 0.1
    assert [client.get(f"/api/files/{kind}").json() for kind in ("drawing", "calibration")] == before


def test_wrong_token_is_not_taken_for_a_guest(address, washer_file):
    with program(address, "not the token at all") as client:
        assert post(client, "outline", washer_file).status_code == 401


def test_token_that_the_user_gives_is_asked_of_every_request(tmp_path, washer_file):
    token = "sixteen or more letters"
    with serving(tmp_path, "--token", token) as address, program(address) as client:
        paths = ("/", "/?token=wrong", "/api/health", "/static/main.js")
        assert [client.get(path).status_code for path in paths] == [401] * 4
        assert post(client, "outline", washer_file).status_code == 401
        assert client.get("/api/health", headers={"Authorization": f"Bearer {token}"}).is_success
        assert client.get("/", params={"token": token}, follow_redirects=True).url == f"{address}/"
        assert client.get("/api/results").is_success


@pytest.mark.parametrize(
    "options", [["--host", "0.0.0.0"], ["--host", "::", "--token", "short"], ["--allow-host", "bench"]]
)
def test_other_address_needs_a_token(tmp_path, capsys, monkeypatch, options):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    assert main(["serve", "--workspace", str(tmp_path), *options]) == 2
    assert "needs a token" in capsys.readouterr().err


def is_private(path):
    return not stat.S_IMODE(path.stat().st_mode) & 0o077


@unix_only
def test_older_workspace_is_closed_to_other_users_and_keeps_its_token(tmp_path):
    with opened(tmp_path / "old") as files:
        files.add("font", "a.ttf", b"x")
        files.root.chmod(0o755)
        make_private(files.root)
    assert all(is_private(files.root / name) for name in (".", "files", "results", "datasets"))
    assert stored_token(files.root) == stored_token(files.root)


@unix_only
def test_folder_that_also_holds_other_things_stays_open(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    with opened(tmp_path):
        make_private(tmp_path)
    assert not is_private(tmp_path)
    assert is_private(tmp_path / "files")


def test_opened_browser_is_signed_in_with_no_token_among_its_arguments(browser, tmp_path):
    arguments = tmp_path / "arguments"
    recorder = tmp_path / "browser"
    recorder.write_text(f"#!{sys.executable}\nimport sys\nopen({str(arguments)!r}, 'w').write(sys.argv[1])\n")
    recorder.chmod(0o700)
    command = [*PARTSIGHT, "serve", "--port", 0, "--workspace", tmp_path / "workspace"]
    with started(*command, env={"BROWSER": str(recorder)}, stdout=subprocess.PIPE, text=True) as server:
        token = re.search(r"\?token=(\w+)", server.stdout.readline())[1]
        address = until(lambda: arguments.exists() and arguments.read_text())
        assert token not in address
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(address)
            expect(page.get_by_role("link", name="History")).to_be_visible()
            assert token not in page.url


def test_sign_in_page_takes_the_token_and_says_when_it_is_wrong(browser, address):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        page.get_by_label("Token").fill("a guess")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this workbench's token")
        page.get_by_label("Token").fill(f"{TOKENS[address]} ")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="History")).to_be_visible()
