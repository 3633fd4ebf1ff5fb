import subprocess
import sys

import pytest

import partsight
from partsight.cli import main


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("arguments", "shown", "unloaded"),
    [
        (["--help"], "outline", {"numpy", "cv2", "pydantic", "torch", "onnxruntime"}),
        (["outline", "--help"], "--px-per-mm", {"torch", "onnxruntime", "ezdxf", "scipy"}),
    ],
)
def test_help_loads_nothing_heavy(arguments, shown, unloaded):
    code = f"import sys; from partsight.cli import main; main({arguments}); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert shown in words
    assert not unloaded & set(words)


def test_bad_file_is_named_and_the_rest_go_on(tmp_path, washer_file, capsys):
    assert run("outline", tmp_path / "gone.png", washer_file, "--px-per-mm", "20,0", "-o", tmp_path / "out") == 2
    printed = capsys.readouterr()
    assert "gone.png: there is no such file" in printed.err
    assert "washer.png: 1 part" in printed.out
    assert partsight.read_outline_report(tmp_path / "out/washer").parts[0].outer.diameter == pytest.approx(
        20, abs=0.005
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--px-per-mm", "0"], "--px-per-mm 0"),
        (["--px-per-mm", "1,250"], "1.250 or 1250"),
        (["--height", "nan"], "finite"),
        (["--model", "missing.model"], "missing.model: there is no such file"),
        (["--bogus"], "--bogus"),
    ],
)
def test_wrong_usage_exits_2_with_its_cause(tmp_path, washer_file, capsys, options, cause):
    assert run("outline", washer_file, "-o", tmp_path / "out", *options) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_control_characters_in_a_name_do_not_reach_the_terminal(tmp_path, capsys):
    run("outline", "\x1b[2Jname.png", "-o", tmp_path)
    assert "\\x1b[2Jname.png" in capsys.readouterr().err


def test_synth_then_evaluate(tmp_path, capsys):
    assert run("synth", "outline", "-o", tmp_path / "set", "--count", 3, "--seed", 5) == 0
    assert run("evaluate", "shipped", tmp_path / "set", "-o", tmp_path / "scores") == 0
    assert "Means over 3 photos" in capsys.readouterr().out


def test_every_public_name_loads():
    assert all(getattr(partsight, name) for name in partsight.__all__)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("outline a.png --height 5mm", "give the number alone"),
        ("engrave a.dxf --x-mm=-1,125", "could be -1.125 or -1125"),
        ("engrave a.dxf --text Anna Maria", "in quotes"),
        ("inspect a.png --roughness-model shipped", "partsight train roughness"),
    ],
)
def test_slips_are_named(tmp_path, capsys, arguments, cause):
    assert run(*arguments.split(), "-o", tmp_path) == 2
    assert cause in " ".join(capsys.readouterr().err.split())


def test_negative_decimal_comma():
    assert partsight.EngraveSettings(x_mm="-0,125").x_mm == -0.125
