// A project as the Engrave page holds it, and what can be read from one.

import { post } from "./api.js";

/** @typedef {Record<string, any>} Options */

/**
 * One piece of text or artwork. Changes name it by its key, as its place in the list can move while they wait.
 * @typedef {object} Item
 * @property {number} key
 * @property {string} font A stored file's id, a shipped font's name, "" for the default, or UNLISTED.
 * @property {Options} stored As the project has it.
 * @property {Options} drawn Its shapes and sizes on the maps, and any `problem`.
 * @property {ImageBitmap | null} shades Of a relief or a photo.
 */

/**
 * A project with all that showing it needs. It is never changed, but replaced.
 * @typedef {object} Draft
 * @property {Options} project
 * @property {Item[]} items
 * @property {Options} sheet
 * @property {ArrayBuffer} solid
 * @property {Record<number, ImageBitmap>} pictures Of the walls that were photographed, by their numbers.
 * @property {string[]} profiles The stored profiles that describe its machine, with "" for none.
 * @property {string[]} notes
 */

const RING_PREFIX = "ring "; // of the name of a part that was given by its size

/** @param {string} base64 */
const decoded = (base64) => createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));

/** @param {Options} part */
async function wallPictures({ pictures }) {
  const decoding = Object.entries(pictures).map(async ([wall, { jpeg }]) => [wall, await decoded(jpeg)]);
  return Object.fromEntries(await Promise.all(decoding));
}

/**
 * @param {Options} answer The server's.
 * @param {{key: number, font: string}[]} identities For each placement.
 * @param {Draft | null} before
 * @returns {Promise<Draft>}
 */
export async function draftOf({ project, sheet, drawn, profiles, notes }, identities, before) {
  const isSamePart = before && JSON.stringify(project.part) === JSON.stringify(before.project.part);
  const solid = isSamePart ? before.solid : await post("projects/solid", project);
  const pictures = isSamePart ? before.pictures : await wallPictures(project.part);
  const items = identities.map(async ({ key, font }, index) => {
    const shades = drawn[index].shades ? await decoded(drawn[index].shades.png) : null;
    return { key, font, shades, stored: project.placements[index], drawn: drawn[index] };
  });
  return { project, items: await Promise.all(items), sheet, solid, pictures, profiles, notes };
}

/**
 * The options that would make the part, if it is a ring that was given by its size.
 * @param {Draft | null} draft
 */
export function ringOf(draft) {
  const { name = "", loops = [], height_mm: width, pictures } = draft?.project.part ?? {};
  const isAboutOrigin =
    loops.length === 2 && loops.every((/** @type {Options} */ loop) => String(loop.centre) === "0,0");
  if (!name.startsWith(RING_PREFIX) || !isAboutOrigin || Object.keys(pictures).length) return null;
  const thickness = Number((loops[0].radius - loops[1].radius).toFixed(6));
  return { ring_size: name.slice(RING_PREFIX.length), ring_width_mm: width, ring_thickness_mm: thickness };
}

/**
 * What a project knows of its ring and its laser, as `engrave`'s options.
 * @param {Draft} draft
 * @param {Options} layout
 */
export function holdingOf({ project: { power, feed, part, tilt_deg: tilts }, profiles }, { surface }) {
  const wall = { tilt_deg: tilts[surface], crown_mm: part.crowns_mm[surface === "inner" ? 1 : 0] };
  return { power, feed, machine: profiles[0], ...wall };
}

/** @param {Draft} draft */
export function surfacesOf({ items }) {
  return [...new Set(items.map((item) => item.stored.layout.surface))];
}

/**
 * @param {Options} project
 * @param {string} name
 */
export function projectFile(project, name) {
  return new File([JSON.stringify(project, null, 1)], `${name.replace(/[/\\]/g, "-")}.json`);
}
