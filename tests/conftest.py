import pytest
from helpers import disc, photograph, save
from hypothesis import settings

import partsight
from partsight.core.extras import NEEDS, missing

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
_MISSING = {module for feature in NEEDS for module in missing(feature)}


def _lacks_extra(error):
    """A base install, as on Windows, passes over the tests of the extras that it does not have."""
    if isinstance(error, ModuleNotFoundError):
        return error.name.partition(".")[0] in _MISSING
    return isinstance(error, partsight.PartsightError) and bool(_MISSING) and error.reason.code == "extra-missing"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and _lacks_extra(call.excinfo.value):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, "it needs an extra")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and any(f"No module named '{module}'" in report.longreprtext for module in _MISSING):
        report.outcome, report.longrepr = "skipped", (str(collector.path), 0, "it needs an extra")
    return report


@pytest.fixture(scope="session")
def washer():
    """Backlit, 400 px across with a 200 px bore, centred on (410.3, 290.6)."""
    return photograph(disc(410.3, 290.6, 200).difference(disc(410.3, 290.6, 100)))


@pytest.fixture
def washer_file(tmp_path, washer):
    return save(tmp_path / "washer.png", washer)


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return partsight.synth_outline(
        tmp_path_factory.mktemp("dataset"), partsight.SynthOutlineSettings(count=8, size=256)
    )


@pytest.fixture(scope="session")
def specimens(tmp_path_factory):
    return partsight.synth_roughness(tmp_path_factory.mktemp("specimens"), partsight.SynthRoughnessSettings(count=26))


@pytest.fixture(scope="session")
def roughness_file(tmp_path_factory, specimens):
    path = tmp_path_factory.mktemp("roughness") / "edm.model"
    partsight.train_roughness(specimens, path, partsight.TrainRoughnessSettings(px_per_mm=400))
    return path


@pytest.fixture(scope="session")
def marked_surfaces(tmp_path_factory):
    return partsight.synth_defects(tmp_path_factory.mktemp("marked"), partsight.SynthDefectsSettings(count=24, seed=9))
