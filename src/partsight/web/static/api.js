// The server. A refusal becomes an Error whose message is its cause.

import { remembered } from "./dom.js";
import { _, language } from "./language.js";

/**
 * @typedef {object} StoredFile
 * @property {string} id
 * @property {string} name
 * @property {number} [time] When it was added, in seconds since 1970.
 * @property {string} [title] The user's own name for it.
 * @property {number | null} [px_per_mm] Of a calibration.
 * @property {string | null} [drawing] The name of a plan's.
 * @property {string} [drawing_id] Of the very revision, for a plan that was made here.
 * @property {Member[]} [members] Where it stands for several files.
 */

/**
 * One of several files that were dropped together.
 * @typedef {object} Member
 * @property {string} id Empty if it was not taken.
 * @property {string} name
 * @property {number} saved On the user's disk, in seconds since 1970.
 * @property {string | null} [result]
 * @property {string} [refusal]
 */

/**
 * The request that a result answers.
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} command
 * @property {string} name
 * @property {string} title The user's own name for it.
 * @property {number} time
 * @property {string} input
 * @property {Record<string, string>} inputs Of a batch or a series: each file's name, by its id.
 * @property {Record<string, any>} options
 * @property {Record<string, number>} figures
 * @property {string | null} verdict
 * @property {boolean} has_thumbnail
 * @property {string[]} artwork
 * @property {string | null} outline
 */

/**
 * The content of result.json, with its id and the address of each file.
 * @typedef {{id: string, links: Record<string, string>, [key: string]: any}} Report
 */

const MOST_SAMPLES = 50;

/** The workspace has no such file or result. */
export class MissingError extends Error {}

/** The server is away, busy or has lost a worker, so the same request may work later. */
export class PassingError extends Error {
  /** Any other request would have fared the same. */
  isOfServer = true;
}

/**
 * With this header, the server words its reasons for the page.
 * @param {any} body
 * @returns {RequestInit}
 */
function encoded(body) {
  const headers = { "Partsight-Page": language };
  if (body === undefined || body instanceof Blob || body instanceof FormData) {
    return { body, headers };
  }
  return { body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } };
}

/**
 * @param {string} method
 * @param {string} path
 * @param {any} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>} The answer's JSON, or else its bytes.
 */
export async function ask(method, path, body, signal) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, signal, ...encoded(body) });
  } catch {
    signal?.throwIfAborted();
    throw new PassingError(
      _("partsight does not answer, or the file is too large or cannot be read. Is it still running?"),
    );
  }
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  if (!response.ok) {
    const cause = isJson ? (await response.json()).detail : response.statusText;
    if (response.status === 404) throw new MissingError(cause);
    if (response.status !== 429 && response.status < 500) throw new Error(cause);
    throw Object.assign(new PassingError(cause), { isOfServer: [429, 503].includes(response.status) });
  }
  return isJson && response.status !== 204 ? response.json() : response.arrayBuffer();
}

/** @type {(path: string, signal?: AbortSignal) => Promise<any>} */
export const get = (path, signal) => ask("GET", path, undefined, signal);

/** @type {(path: string, body?: any, signal?: AbortSignal) => Promise<any>} */
export const post = (path, body, signal) => ask("POST", path, body, signal);

// The page must also open while the server reports trouble.
export const health = await (await fetch("/api/health")).json();

/**
 * @param {string} kind
 * @param {File} file
 * @param {AbortSignal} [signal]
 * @returns {Promise<StoredFile>}
 */
export function upload(kind, file, signal) {
  if (file.size > health.max_upload_mb * 1e6) {
    throw new Error(_("{0} is larger than the limit of {1} MB", file.name, health.max_upload_mb));
  }
  return ask("PUT", `files/${kind}?name=${encodeURIComponent(file.name)}`, file, signal);
}

/**
 * @param {string} name
 * @param {Record<string, any>} fields Empty ones are left out.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Report>}
 */
export function command(name, fields, signal) {
  const form = new FormData();
  for (const [key, value] of Object.entries(fields)) {
    for (const one of [value].flat()) {
      if (one != null && one !== "") form.append(key, one);
    }
  }
  return post(name, form, signal);
}

/**
 * @param {string} id
 * @param {AbortSignal} [signal]
 * @returns {Promise<Entry | null>} Null if the result was deleted.
 */
export async function entryOf(id, signal) {
  try {
    return await get(`results/${encodeURIComponent(id)}/entry`, signal);
  } catch (error) {
    if (error instanceof MissingError) return null;
    throw error;
  }
}

/**
 * @param {string} name
 * @param {AbortSignal} [signal]
 * @returns {Promise<{file: StoredFile, options: Record<string, any>}>}
 */
export async function sampleNamed(name, signal) {
  const sample = await post(`samples/${name}`, undefined, signal);
  const samples = new Set([sample.file.id, ...remembered.get("samples", [])]);
  remembered.set("samples", [...samples].slice(0, MOST_SAMPLES));
  return sample;
}

/** @type {(id: string | undefined) => boolean} */
export const isSample = (id) => remembered.get("samples", []).includes(id);

/** @param {Report[]} reports */
export async function areAllKept(reports) {
  const entries = await Promise.all(reports.map((report) => entryOf(report.id)));
  return entries.every(Boolean);
}

/**
 * @param {Report | null} report
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<ArrayBuffer | null>} Null if the result has no such file.
 */
export async function fileOf(report, name, signal) {
  return report?.links[name] ? get(`results/${report.id}/files/${name}`, signal) : null;
}

/** @type {(...given: Parameters<typeof fileOf>) => Promise<ImageBitmap | null>} */
export const pictureOf = async (report, name, signal) => {
  const bytes = await fileOf(report, name, signal);
  return bytes && createImageBitmap(new Blob([bytes]));
};
