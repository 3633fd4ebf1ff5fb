// Several files that each get a result of their own, and a summary of them all.

import { command, PassingError, post, upload } from "./api.js";
import { h, table } from "./dom.js";
import { _, capitalised, language, ngettext, number } from "./language.js";
import { downloads, notes, printLink, releaseNote, shortened } from "./parts.js";
import { SIGNS, VERDICTS } from "./verdicts.js";

/** @typedef {import("./api.js").Member} Member */
/** @typedef {import("./api.js").Report} Report */
/** @typedef {{member: Member, status: string, reason: string}} Outcome */
/** @typedef {(detail: string) => void} Tell */

const MOST_FILES = 1000;
/** @type {Record<string, string>} Worst first. */
const STATUSES = {
  fail: VERDICTS.fail,
  error: `! ${_("Refused")}`,
  unknown: VERDICTS.unknown,
  pass: VERDICTS.pass,
  done: _("Measured"),
};

/**
 * The files as one, which a page holds as it does a single file.
 * @param {Member[]} members
 */
export function together(members) {
  return { id: members.map(({ id }) => id).join(), name: ngettext("{0} file", "{0} files", members.length), members };
}

/**
 * A file that is refused keeps its place, with the cause. Only a server that is away or busy ends the work.
 * @param {Member[]} members
 * @param {(member: Member, index: number) => Promise<Partial<Member>>} work
 * @param {Tell} tell
 * @param {AbortSignal} signal
 */
async function inTurn(members, work, tell, signal) {
  const done = [];
  for (const [index, member] of members.entries()) {
    tell(_("{0} of {1}", index + 1, members.length));
    try {
      done.push({ ...member, ...(await work(member, index)) });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof PassingError && error.isOfServer) throw error;
      done.push({ ...member, refusal: /** @type {Error} */ (error).message });
    }
  }
  return done;
}

/**
 * In the order of their names.
 * @param {File[]} files
 * @param {Tell} tell
 * @param {AbortSignal} signal
 */
export async function uploadedTogether(files, tell, signal) {
  if (files.length > MOST_FILES) throw new Error(_("Drop at most {0} files at a time.", MOST_FILES));
  const sorted = files.toSorted((one, other) => one.name.localeCompare(other.name, language, { numeric: true }));
  const members = sorted.map(({ name, lastModified }) => ({ id: "", name, saved: Math.max(0, lastModified / 1000) }));
  /** @type {Parameters<typeof inTurn>[1]} */
  const stored = async (_member, index) => {
    const { id, name } = await upload("input", sorted[index], signal);
    return { id, name };
  };
  return together(await inTurn(members, stored, tell, signal));
}

/**
 * @param {Member[]} members
 * @param {{job: string, fields: Record<string, any>, options: Record<string, any>}} request The options are the form's.
 * @param {Tell} tell
 * @param {AbortSignal} signal
 * @returns {Promise<Report>}
 */
export async function runBatch(members, { job, fields, options }, tell, signal) {
  /** @param {Member} member */
  const run = async ({ id }) => (id ? { result: (await command(job, { ...fields, file: id }, signal)).id } : {});
  const fresh = members.map((member) => (member.id ? { ...member, result: null, refusal: "" } : member));
  const done = await inTurn(fresh, run, tell, signal);
  if (!done.some((member) => member.result)) throw new Error(done[0].refusal);
  return post("results", { job, options, members: done }, signal);
}

/**
 * @param {Report} report
 * @param {string} home The page that opens each result.
 */
export function batchPanel(report, home) {
  /** @type {Outcome[]} */
  const outcomes = report.outcomes;
  const groups = Object.keys(STATUSES).map((status) => outcomes.filter((outcome) => outcome.status === status));
  const counts = groups
    .filter((group) => group.length)
    .map((group) => [STATUSES[group[0].status], number(group.length, 0)]);
  /** @param {Outcome} outcome */
  const line = ({ member, status, reason }) => {
    const title = `${status === "error" ? "!" : (SIGNS[status] ?? "")} ${member.name}`;
    const link = member.result ? h("a", { href: `#${home}/${member.result}` }, title) : title;
    return h(
      "p",
      {},
      h("b", {}, link),
      status !== "pass" && h("span", { class: "hint brief", title: reason }, capitalised(reason)),
    );
  };
  const { verdict } = report;
  return [
    verdict &&
      h(
        "div",
        { class: `verdict ${verdict}`, role: "status" },
        h("b", {}, VERDICTS[verdict]),
        h("p", {}, _("The worst of the batch")),
      ),
    releaseNote(report),
    table(null, counts),
    notes(report.warnings),
    printLink(report, "summary.html", _("Print the report")),
    downloads(report, ["statistics.csv", "summary.csv"]),
    shortened(groups.flat(), (shown) => shown.map(line)),
  ];
}

/**
 * The summary's own page has the charts.
 * @param {Report} report
 */
export const batchCharts = (report) =>
  h("iframe", { src: report.links["summary.html"], title: _("Charts of the batch") });
