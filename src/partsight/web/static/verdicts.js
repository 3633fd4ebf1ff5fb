// Each verdict has its sign and its word, so that none depends on its colour.

import { _ } from "./language.js";

/** @type {Record<string, string>} */
export const SIGNS = { pass: "✓", fail: "✕", unknown: "?" };
/** @type {(judged: Record<string, any>[]) => Record<string, any>[]} */
export const worstFirst = (judged) =>
  ["fail", "unknown", "pass"].flatMap((verdict) => judged.filter((one) => one.verdict === verdict));
/** @type {Record<string, string>} */
export const VERDICTS = { pass: `✓ ${_("PASS")}`, fail: `✕ ${_("FAIL")}`, unknown: `? ${_("UNKNOWN")}` };
