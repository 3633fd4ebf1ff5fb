import shutil

import pytest
from process_helpers import until

from partsight import InputError
from partsight.core.progress import silent
from partsight.formats.roughness_dataset import read_roughness_dataset
from partsight.models import load_model
from partsight.workspace.datasets import Dataset
from partsight.workspace.files import Files
from partsight.workspace.history import History
from partsight.workspace.side_by_side import compared
from partsight.workspace.training import Request, Trainer


def ended(trainer, request):
    trainer.start(request)
    with pytest.raises(InputError, match="already being trained"):
        trainer.start(request)
    until(lambda: trainer.state().state != "running", 240)
    return trainer.state()


def test_defect_models_are_compared_on_held_out_photos(tmp_path, marked_surfaces):
    pytest.importorskip("torch")
    shutil.copytree(marked_surfaces, tmp_path / "datasets/defects/edm")
    (tmp_path / "scratch").mkdir()
    trainer = Trainer(files := Files(tmp_path))
    assert ended(trainer, Request(task="defects", dataset="other")).problem == "the dataset has no photos yet"
    report = History(tmp_path).report(ended(trainer, Request(task="defects", dataset="edm", steps=2)).result)
    assert [file.name for file in files.all("defect-model")] == ["edm-1.model"]
    assert any("false alarms is extrapolated" in warning for warning in report["warnings"])
    assert "good" in [case["truth"] for case in report["cases"]]
    for side in ("old", "new"):
        right = [case[side]["value"] == ("pass" if case["truth"] == "good" else "fail") for case in report["cases"]]
        assert report["scores"][side] == pytest.approx(sum(right) / len(right))
        assert all(case[side]["picture"] in report["files"] for case in report["cases"])


def test_old_ra_model_does_not_answer_for_another_photo_of_the_same_name(tmp_path, specimens, roughness_file):
    smooth, *_, rough = sorted(read_roughness_dataset(specimens), key=lambda item: item.ra_um)[3:-3]
    (folder := tmp_path / "datasets/roughness/new/images").mkdir(parents=True)
    shutil.copy(rough.photo, folder / smooth.photo.name)
    (folder.parent / "labels.csv").write_text(f"image,ra_um\n{smooth.photo.name},{rough.ra_um}\n")
    model = load_model(roughness_file)
    report, _ = compared(Dataset(Files(tmp_path), "roughness", "new"), {"old": model, "new": model}, silent)
    assert report["cases"][0]["old"]["value"] == pytest.approx(rough.ra_um, rel=0.3)
