// Notices of a run's incidents, one for each rule, over every view. Each stays until it is seen.
// The browser keeps the count, so it outlasts a reload and the server, and its tabs agree.

import { playAddress } from "./address.js";
import { element, fill, link, part, write } from "./dom.js";
import { count, dateInWords, fineClock, severityTag } from "./words.js";

/** @typedef {Tally & {unseen: number}} Kept */

const storageKey = "roadstream notices";
/** It is more than the server keeps, or what was seen and forgotten would be raised again. */
const mostKept = 4000;
const severities = ["critical", "high", "low"];

const root = part(document, "#raised");
/** The latest last. @type {Map<string, Kept>} */
let kept = new Map();
/** The drives that this server can play. @type {Set<string>} */
const playable = new Set();
let running = false;
let title = document.title;

/** Names the tab, after the count of what has not been seen. @param {string} text */
export function setTitle(text) {
	title = text;
	const unseen = totalOf(waiting());
	document.title = unseen > 0 ? `(${unseen}) ${title}` : title;
}

/**
 * @param {News} news
 * @param {boolean} restarted
 */
export function updateNotices({ raised, state }, restarted) {
	if (!restarted && raised.length === 0) return;
	running = state !== "saved";
	if (restarted) playable.clear();
	load();
	for (const tally of raised) {
		if (tally.playable) playable.add(tally.drive);
		const key = JSON.stringify([tally.drive, tally.rule]);
		const old = kept.get(key);
		if (old && tally.last <= old.last) continue;
		// A server that has restarted counts from the first incident that it was told of.
		const added = old && tally.first <= old.last ? Math.max(tally.count - old.count, 1) : tally.count;
		kept.delete(key);
		kept.set(key, { ...tally, unseen: (old?.unseen ?? 0) + added });
	}
	save();
}

function load() {
	try {
		const stored = localStorage.getItem(storageKey);
		if (stored) kept = new Map(JSON.parse(stored));
	} catch (error) {
		console.warn(error); // without storage, a reload raises again what was seen
	}
}

function save() {
	for (const [key, { unseen }] of kept) if (kept.size > mostKept && unseen === 0) kept.delete(key);
	render();
	try {
		localStorage.removeItem(storageKey); // if storage is full, load must not bring back an older count
		localStorage.setItem(storageKey, JSON.stringify([...kept]));
	} catch (error) {
		console.warn(error);
	}
}

const waiting = () => (running ? [...kept.values()].filter(({ unseen }) => unseen > 0) : []);

/** @param {Kept[]} tallies */
const totalOf = (tallies) => tallies.reduce((sum, { unseen }) => sum + unseen, 0);

/** @param {string} [rule] all, if it is left out */
function see(rule) {
	for (const tally of kept.values()) if (rule === undefined || tally.rule === rule) tally.unseen = 0;
	save();
}

function render() {
	const all = waiting().reverse();
	all.sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
	const byRule = [...Map.groupBy(all, ({ rule }) => rule)];
	const list = part(root, "ul");
	fill(list, byRule, ([rule]) => rule, notice);
	byRule.forEach(([, tallies], i) => {
		describe(list.children[i], tallies);
	});
	root.hidden = all.length === 0;
	part(root, ".all").hidden = byRule.length < 2;
	write(part(root, ".total"), `${count(totalOf(all), "new incident")}, of ${count(byRule.length, "rule")}`);
	setTitle(title);
}

/** @param {[string, Kept[]]} group */
function notice([rule, [latest]]) {
	const seen = Object.assign(element("button", "", "Seen"), { ariaLabel: `Seen: ${rule}`, onclick: () => see(rule) });
	const name = element("span", "rule", severityTag(latest), rule);
	return element("li", "", link("#live", "", name, element("span", "times"), element("span", "dim")), seen);
}

/**
 * @param {Element} row
 * @param {Kept[]} tallies of one rule, the latest first
 */
function describe(row, tallies) {
	const [{ drive, source, time, offset, tube }] = tallies;
	const others = new Set(tallies.map((tally) => tally.source)).size - 1;
	const where = others > 0 ? `${source} and ${count(others, "other")}` : source;
	part(row, "a").setAttribute("href", playable.has(drive) ? playAddress(drive, offset, tube) : "#live");
	write(part(row, ".times"), totalOf(tallies) > 1 ? `×${totalOf(tallies).toLocaleString()}` : "");
	write(part(row, ".dim"), `${where} · ${time ? dateInWords(time) : `at ${fineClock(offset)}`}`);
}

part(root, ".all > button").onclick = () => see();
addEventListener("storage", ({ key }) => {
	if (key !== storageKey) return;
	load();
	render();
});
// Only what is inside a picture shows while that fills the screen.
document.addEventListener("fullscreenchange", () => (document.fullscreenElement ?? document.body).prepend(root));
