"""The pages whose examples need only the demo's samples are run as they are written."""

import json
import re
import shlex
from pathlib import Path

import pytest

from partsight.cli import main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that the demo runs once."""
    return tmp_path_factory.mktemp("manual")


def test_every_command_exits_as_the_tutorial_says_and_makes_the_files_it_names(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```sh\n(.*?)```\n\n(.*?)\n\n", text, re.DOTALL)
    assert len(blocks) == text.count("```sh")
    outputs = []
    for commands, explanation in blocks:
        for command in commands.splitlines():
            assert main(shlex.split(command)[1:]) == ("exits with status 1" in explanation), command
            outputs.append(capsys.readouterr().out)
    assert str(Path("demo/outline/bracket/overlay.png")) in outputs[0]
    for name in re.findall(r"`([\w/.-]+\.(?:png|pcd|csv|html|json|nc|dxf|stl))`", text):
        assert next(folder.rglob(name), None), name

    verdicts = re.findall(r"\| `([\w-]+)/\w+\.png` \| `(\w+)` \|", text)
    printed = re.findall(r"([\w-]+)\.png: (PASS|FAIL|UNKNOWN)", outputs[-1])
    assert (len(verdicts), sorted(verdicts)) == (3, sorted(printed))


@pytest.fixture
def demo(folder, monkeypatch):
    monkeypatch.chdir(folder)
    if not Path("demo").exists():
        main(["demo", "-o", "demo"])
    return Path("demo")


def test_demo_gives_each_sample_its_verdict(demo):
    def verdicts(pattern):
        return {path.parent.name: json.loads(path.read_text())["verdict"] for path in sorted(demo.glob(pattern))}

    assert len(list(demo.glob("outline/*/solid.stl"))) == 4
    assert verdicts("inspect/*/result.json") == {"sound": "pass", "too-rough": "fail", "marked": "fail"}
    assert list(verdicts("plan/*/result.json").values()) == 5 * ["pass"] + ["fail"]
    assert (demo / "engrave/preview.png").exists()
    assert "Diameter hole-2" in (demo / "plan/statistics.csv").read_text()


def test_python_examples_run_and_give_the_samples_true_values(demo, capsys):
    capsys.readouterr()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "how-to/python.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert names["report"].verdict == "fail"
    assert names["parts"][0].size == pytest.approx((30, 19), abs=0.5)
    ra_of_unit_sine_um = 0.6366
    assert float(capsys.readouterr().out.splitlines()[-1]) == pytest.approx(ra_of_unit_sine_um, rel=0.01)
