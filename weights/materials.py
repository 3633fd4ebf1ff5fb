"""The model that training starts from for matte, glossy and mirror finishes, from virtual scans."""

from dataclasses import replace

from weights._scans import Recipe, saved, trained
from weights._script import read_options

RECIPE = Recipe(
    "materials", scan_px=256, crop_px=96, crops_a_scan=12, unlit_share=0, crops_a_step=16, steps_a_scan=6, steps=16_000
)


def make(options):
    model = trained(options, RECIPE)
    planes = model.manifest.preprocessing.model_copy(update={"needs_intensity": True})
    manifest = model.manifest.model_copy(update={"preprocessing": planes})
    return saved(options, "materials", replace(model, manifest=manifest))


if __name__ == "__main__":
    print(make(read_options(__doc__)))
