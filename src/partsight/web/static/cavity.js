// A series of photos as one surface: its Ra, and each photo with the worst first.

import { button, h, table } from "./dom.js";
import { _, significant } from "./language.js";
import { downloads, shortened, verdictOf } from "./parts.js";
import { SIGNS, worstFirst } from "./verdicts.js";

/** @typedef {Record<string, any>} Judged A cavity or one of its photos, as in result.json. */

/**
 * @param {import("./api.js").Report} report
 * @param {(cavity: Judged, photo: Judged) => unknown} show
 * @param {(roughness: Record<string, any>) => any} roughnessPanel
 */
export function cavityPanel(report, show, roughnessPanel) {
  /** @param {Judged} cavity */
  const section = (cavity) => {
    /** @param {Judged} photo */
    const row = (photo) => [
      button(`${SIGNS[photo.verdict]} ${photo.name}`, () => show(cavity, photo), {
        class: `is-${photo.verdict}`,
        title: photo.reason,
      }),
      photo.ra_um ? significant(photo.ra_um) : "–",
      photo.defects ?? "–",
    ];
    const { roughness } = cavity;
    const range =
      roughness &&
      _("The photos read from {0} to {1} µm.", significant(roughness.least_um), significant(roughness.most_um));
    return [
      report.cavities.length > 1 && h("h3", {}, `${SIGNS[cavity.verdict]} ${cavity.name}`),
      roughness && [roughnessPanel(roughness), h("p", { class: "hint" }, range)],
      shortened(worstFirst(cavity.photos), (shown) => table([_("Photo"), "Ra, µm", _("Defects")], shown.map(row))),
    ];
  };
  return [
    verdictOf(report),
    worstFirst(report.cavities).map(section),
    h("h3", {}, _("Download")),
    downloads(report, ["photos.csv"]),
  ];
}
