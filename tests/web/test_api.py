import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import get_args

import numpy as np
import psutil
import pytest
from camera_helpers import board, photo_of
from helpers import save, unix_only
from process_helpers import trace_text, until
from scan_helpers import photoneo_ply, spoiled_points
from web_helpers import post

import partsight
from partsight.cli import main
from partsight.commands.records import Combined, PerInput
from partsight.commands.table import commands_of
from partsight.formats.photo import encode_png
from partsight.web._bench import QUEUE_PLACES
from partsight.workspace.runs import kind_of


def test_answer_is_the_command_lines_result_with_links(client, washer_file, tmp_path):
    answer = post(client, "outline", washer_file, px_per_mm="20,0", height="2").json()
    links = answer.pop("links")
    _ = answer.pop("id")
    folder = partsight.outline_photo(washer_file, tmp_path, partsight.OutlineSettings(px_per_mm=20, height=2)).folder
    assert answer == json.loads((folder / "result.json").read_text()) == client.get(links.pop("result.json")).json()
    assert {name: hashlib.sha256(client.get(link).content).hexdigest() for name, link in links.items()} == answer[
        "files"
    ]


def test_one_commands_files_go_into_the_next(client, washer_file, tmp_path):
    traced = post(client, "outline", washer_file, px_per_mm="20", height="4").json()
    (tmp_path / "traced.dxf").write_bytes(client.get(traced["links"]["outline.dxf"]).content)
    compared = post(
        client, "compare", washer_file, px_per_mm="20", drawing=tmp_path / "traced.dxf", tolerance_mm="0.1"
    ).json()
    assert compared["verdict"] == "pass"
    assert "sandbox" in client.get(compared["links"]["report.html"]).headers["content-security-policy"]
    assert (
        post(client, "compare", washer_file, px_per_mm="19", drawing="traced.dxf", tolerance_mm="0.1").json()["verdict"]
        == "fail"
    )
    engraved = client.post(
        "/api/engrave", data={"file": traced["id"], "surface": "outer", "text": "A", "power": "9", "feed": "300"}
    ).json()
    assert (
        "Z10.0" in client.get(engraved["links"]["toolpath.nc"]).text
        or "Z9.99" in client.get(engraved["links"]["toolpath.nc"]).text
    )


def test_other_commands(client, tmp_path):
    points, artefacts = spoiled_points()
    (tmp_path / "scan.ply").write_bytes(photoneo_ply(points))
    (tmp_path / "trace.txt").write_text(trace_text(1))
    assert post(client, "clean", tmp_path / "scan.ply").json()["removed"] == pytest.approx(artefacts.sum(), rel=0.3)
    assert post(client, "profile", tmp_path / "trace.txt").json()["ra_um"] == pytest.approx(2 / np.pi, rel=0.01)
    calibration = post(client, "calibrate", save(tmp_path / "board.png", photo_of(board())), square_mm="6.5").json()
    assert calibration["residual_rms_px"] < 0.1
    assert calibration["id"] in [file["id"] for file in client.get("/api/files/calibration").json()]


def test_frames_are_taken_in_the_order_of_their_names(client, washer_file):
    traced = post(client, "outline", washer_file, px_per_mm="20", height="4").json()
    options = {"file": traced["id"], "surface": "outer", "px_per_mm": "20", "step_deg": "10"}

    def refusal(*names):
        frames = [("frames", (name, encode_png(np.zeros((40, 40 + n), np.uint8)))) for n, name in enumerate(names)]
        return client.post("/api/unwrap", files=frames, data=options).json()

    assert refusal("10.png", "9.png", "11.png")["detail"].startswith("10.png: it differs from the first frame")
    assert refusal("a.png", "A.png")["reason_code"] == "frame-names-repeat"


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"px_per_mm": "none"}, 422, "`px_per_mm` none"),
        ({"px_per_mm": "1,250"}, 422, "1.250 or 1250"),
        ({"px_per_mm": ["2", "3"]}, 422, "given twice"),
        ({"scale": "2"}, 422, "has no option 'scale'"),
        ({"model": "absent.model"}, 404, "no outline-model 'absent.model'"),
    ],
)
def test_wrong_option_is_named(client, washer_file, fields, status, cause):
    answer = post(client, "outline", washer_file, **fields)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_bad_upload_gives_its_cause_and_leaves_no_result(client, workspace, tmp_path):
    (bad := tmp_path / "bad.png").write_bytes(b"no photo")
    before = set(workspace.glob("results/*"))
    assert "not a PNG" in post(client, "outline", bad).json()["detail"]
    assert (
        client.put("/api/files/outline-model?name=my.model", content=b"x").json()["detail"]
        == "my.model: it is not a partsight model, or is damaged"
    )
    assert set(workspace.glob("results/*")) == before


def test_no_request_reaches_outside_the_workspace(client, workspace, washer_file):
    (outside := workspace.parent / "outside.dxf").write_text("private")
    key = post(client, "outline", washer_file, name="../../../escaped.png").json()["id"]
    refused = [
        *(
            post(client, "compare", washer_file, px_per_mm="1", tolerance_mm="1", drawing=path)
            for path in (str(outside), "../../../outside.dxf", "*")
        ),
        client.post("/api/engrave", data={"file": str(outside)}),
        client.post("/api/projects/start", json={"part": str(outside)}),
        client.get(f"/api/results/{key}/files/..%2F..%2F..%2F..%2Foutside.dxf"),
        client.get("/api/results/%2E%2E/entry"),
        client.get("/static/..%2F_app.py"),
        client.get("/api/language/%2E%2E"),
        client.post("/api/datasets/defects/%2E%2E", json={"file": "escaped.png", "label": "good"}),
    ]
    assert [answer.status_code for answer in refused] == [404] * 9 + [422]
    assert sorted(path.name for path in workspace.parent.iterdir()) == ["outside.dxf", "workspace"]


def test_every_option_that_is_a_path_is_looked_up_in_the_workspace():
    for command in commands_of(PerInput, Combined).values():
        kind = command.settings
        for name, field in kind.model_fields.items():
            assert (Path in (field.annotation, *get_args(field.annotation))) == bool(kind_of(kind, name))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "127.0.0.1.other.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://other.invalid"},
    ],
)
def test_other_sites_are_refused(client, address, headers):
    assert client.get("/api/health", headers=headers).status_code == 403
    assert client.get("/api/health", headers={"Origin": address}).json()["status"] == "ok"


def test_upload_past_the_limit_is_refused_with_or_without_its_length(client, workspace):
    for body in (bytes(21_000_000), (bytes(1_000_000) for _ in range(21))):
        answer = client.put("/api/files/input?name=large.png", content=body)
        assert (answer.status_code, answer.json()["reason_code"]) == (413, "upload-too-large")
    assert not list(workspace.rglob("large.png"))


def test_full_queue_refuses_at_once_while_the_page_still_answers(client, address, washer_file):
    with ExitStack() as stack:
        for _ in range(QUEUE_PLACES):
            stack.callback((slow := HTTPConnection(address.removeprefix("http://"))).close)
            slow.request(
                "POST",
                "/api/outline",
                headers={"Content-Type": "multipart/form-data; boundary=x", "Content-Length": "9"},
            )
        until(lambda: client.get("/api/health").json()["queue"]["taken"] == QUEUE_PLACES)
        assert post(client, "outline", washer_file).status_code == 429
        assert client.get("/").is_success
    until(lambda: not client.get("/api/health").json()["queue"]["taken"])
    with ThreadPoolExecutor(3) as pool:
        assert (
            len({answer.json()["id"] for answer in pool.map(lambda _: post(client, "outline", washer_file), range(3))})
            == 1
        )


@unix_only
def test_server_outlives_its_worker(client, workspace, washer_file):
    server = next(child for child in psutil.Process().children() if str(workspace) in child.cmdline())
    workers = server.children()
    for worker in workers:
        worker.kill()
    # A process counts as ended only when its last thread has.
    until(lambda: all(worker.status() == psutil.STATUS_ZOMBIE and worker.num_threads() == 1 for worker in workers))
    assert post(client, "outline", washer_file, px_per_mm="7").is_success


def test_openapi_document_has_each_commands_options_and_answer(client):
    document = client.get("/openapi.json").json()
    for name, command in commands_of(PerInput, Combined).items():
        if name == "acquire":
            assert "/api/acquire" not in document["paths"]
            continue
        form = document["paths"][f"/api/{name}"]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
        assert set(form["properties"]) - {"frames"} == {"file", *command.settings.model_fields}
    assert {"parts", "links"} <= set(document["components"]["schemas"]["LinkedOutlineReport"]["properties"])


def test_workspace_that_is_in_use_or_is_someone_elses_folder_is_refused(address, workspace, tmp_path, capsys):
    (tmp_path / "scratch").mkdir()
    for folder, cause in ((workspace, "another `partsight serve`"), (tmp_path, "is not a workspace")):
        assert main(["serve", "--workspace", str(folder), "--port", "0"]) == 2
        assert cause in capsys.readouterr().err


def test_order_list_for_a_ring_by_size_links_each_job_and_is_deleted_whole(client, workspace):
    ring = {
        "ring_size": "54",
        "ring_width_mm": "5",
        "ring_thickness_mm": "2",
        "machine": "grbl-chuck",
        "font": "line-sans",
    }
    job = {"surface": "outer", "text": "{name}", "power": "1", "feed": "100"}
    answer = client.post("/api/engrave", data=ring | job, files={"list": ("orders.csv", b"name\nAnna\nLi\n")}).json()
    assert "G1 " in client.get(answer["links"]["2/toolpath.nc"]).text
    assert client.get(f"/api/results/{answer['id']}/files/2%2F..%2F..%2Fentry.json").status_code == 404
    assert client.delete(f"/api/results/{answer['id']}").is_success
    assert not (workspace / "results" / answer["id"]).exists()
