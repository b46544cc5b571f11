// Labels, measures and events, as people say them.

import { element } from "./dom.js";

/** The words for each label and each requirement. @type {Map<string, string>} */
const vocabulary = new Map();

/** @param {Record<string, string>} words */
export function learn(words) {
	for (const [name, said] of Object.entries(words)) vocabulary.set(name, said);
}

/** @param {string} name */
export const say = (name) => vocabulary.get(name) ?? name;

/** @param {{actions: string[], locations: string[]}} labels */
export const doing = ({ actions, locations }) => [...actions, ...locations].map(say).join(", ");

/** @param {Labels} labels */
export const inWords = (labels) => [say(labels.agent), doing(labels)].filter(Boolean).join(", ");

/**
 * @param {number} many
 * @param {string} noun
 */
export const count = (many, noun) => `${many.toLocaleString()} ${noun}${many === 1 ? "" : "s"}`;

/** @param {number} metres */
export const distanceInWords = (metres) => (metres < 1000 ? `${metres.toFixed(0)} m` : `${(metres / 1000).toFixed(1)} km`);

/** @param {{distance?: number, approximate?: boolean, ttc?: number}} measured */
export const measures = ({ distance, approximate, ttc }) => [
	...(distance ? [`${approximate ? "~" : ""}${distanceInWords(Math.max(distance, 1))}`] : []),
	...(ttc ? [`${ttc.toFixed(1)} s to contact`] : []),
];

/** @param {number} metresASecond */
export const speedInWords = (metresASecond) => `${(metresASecond * 3.6).toFixed(0)} km/h`;

/** As in 0:03 or 1:02:03. @param {number} seconds */
export function clock(seconds) {
	const whole = Math.floor(seconds + 1e-6);
	const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
	return `${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${String(whole % 60).padStart(2, "0")}`;
}

/** As in 45 s, 12 min or 3.5 h. @param {number} seconds */
export function durationInWords(seconds) {
	if (seconds < 100) return `${Math.ceil(seconds)} s`;
	return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** As in 0:03.4. @param {number} seconds */
export const fineClock = (seconds) => `${clock(seconds)}.${Math.floor((seconds + 1e-6) * 10) % 10}`;

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "long" });

/** @param {number} microseconds */
export const dateInWords = (microseconds) => dates.format(microseconds / 1000);

/** With the browser's time zone, which may not be the camera's. @param {number} microseconds */
export const timeInWords = (microseconds) => times.format(microseconds / 1000);

/** Red is kept for incidents. @type {Record<string, string>} */
const colours = { Ped: "#ffd166", Cyc: "#7ee2a8", Mobike: "#7ee2a8", TL: "#d0b3ff", OthTL: "#d0b3ff" };

/** @param {string} agent */
export const colourOf = (agent) => colours[agent] ?? "#7cc4ff";

/** @param {{tube: number, agent: string}} tube */
export function tubeTag({ tube, agent }) {
	const tag = element("span", "tube", `#${tube} `);
	tag.style.setProperty("--colour", colourOf(agent));
	return tag;
}

/** A mark for a serious incident, and nothing for another. @param {{severity?: Severity}} incident */
export const severityTag = ({ severity = "low" }) => (severity === "low" ? "" : element("span", `severity ${severity}`, severity));

/** @param {Camera} camera */
export const cameraInWords = ({ fov, fov_basis, traffic, traffic_basis }) =>
	`Field of view ${fov.toFixed(0)}° (${fov_basis}) · Traffic keeps ${traffic} (${traffic_basis})`;

/** @param {{lost?: number, cause?: string, detail?: string}} gap */
export function gapInWords({ lost, cause, detail }) {
	const why = cause === "stale" ? "the detector could not keep up" : detail;
	return [lost ? `${count(lost, "frame")} not looked at` : "Nothing seen", why].filter(Boolean).join(": ");
}

/** @param {RoadEvent} event */
export function eventInWords(event) {
	const { type, object, previous, rule, state, detail, camera, spell } = event;
	if (type === "frame") return `${count(event.objects?.length ?? 0, "agent")} in view, and nothing changed`;
	if (spell) return type === "blind" ? `Cannot see the road: ${detail}` : `Was blind from ${clock(spell.start)} to ${clock(spell.end)}`;
	if (camera) return cameraInWords(camera);
	if (rule) return `${type.endsWith("cleared") ? "cleared" : "breaks"} “${rule}”: ${object ? inWords(object) : "own vehicle"}`;
	if (!object) return state === "gap" ? `Gap: ${gapInWords(event)}` : `Source ${state}${detail ? `: ${detail}` : ""}`;
	if (previous) return `changed: ${inWords(object)} (${doing(previous) ? `was ${doing(previous)}` : "had no action or location"})`;
	return `${type === "start" ? "appeared" : "ended"}: ${inWords(object)}`;
}

/** A source's state: its name and its tone. @type {Record<string, [string, string]>} */
const states = {
	online: ["Online", "good"],
	stalled: ["Stalled", "warn"],
	offline: ["Offline", "warn"],
	failed: ["Failed", "bad"],
	finished: ["Finished", ""],
};

/**
 * @param {HTMLElement} badge
 * @param {string} state
 */
export function showState(badge, state) {
	[badge.textContent, badge.dataset.tone] = states[state] ?? [state, ""];
}
