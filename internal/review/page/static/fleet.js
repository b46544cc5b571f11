// The fleet at a glance: each vehicle and each rule, leading to its items in the inbox.

import { addressedChoices, viewAddress } from "./address.js";
import { element, fill, fillSentences, link, part, percent, write } from "./dom.js";
import { Filters, timesOf } from "./filters.js";
import { get, reasonOf } from "./server.js";
import { count, distanceInWords, durationInWords, severityTag } from "./words.js";

const root = part(document, "#fleet-view");
const filters = new Filters(root, "fleet", showFleet);
let asked = 0;

export async function showFleet() {
	const turn = ++asked;
	const { day = "" } = addressedChoices();
	filters.show();
	try {
		/** @type {Fleet} */
		const { vehicles, rules } = await get("fleet", timesOf(day));
		if (turn !== asked) return;
		const mostSerious = vehicles.toSorted((a, b) => b.serious - a.serious);
		const mostItems = rules.toSorted((a, b) => b.items - a.items);
		fillTable(part(root, "#vehicles"), mostSerious, day, vehicleCells);
		fillTable(part(root, "#rules"), mostItems, day, ruleCells);
		fillSentences(part(root, ".empty"), vehicles.length > 0 ? [] : [day ? "No drive began in this period." : "There are no drives."]);
		write(part(root, ".problem"), "");
	} catch (error) {
		write(part(root, ".problem"), `The fleet could not be summed up. ${reasonOf(error)}`);
	}
}

/**
 * @template Row
 * @param {HTMLElement} table
 * @param {Row[]} rows
 * @param {string} day
 * @param {(row: Row, day: string) => (Node | string)[]} cellsOf
 */
function fillTable(table, rows, day, cellsOf) {
	const headings = [...table.querySelectorAll("thead th")].map(({ textContent }) => textContent);
	table.hidden = rows.length === 0;
	fill(
		part(table, "tbody"),
		rows,
		(row) => JSON.stringify([row, day]),
		(row) => {
			const cells = cellsOf(row, day).map((content, i) => element(i === 0 ? "th" : "td", "", content));
			for (const [i, cell] of cells.entries()) cell.dataset.heading = headings[i];
			cells[0].scope = "row";
			return element("tr", "", ...cells);
		},
	);
}

/**
 * A count that leads to the items which it counts.
 * @param {number} many
 * @param {Record<string, string>} choices
 */
const tally = (many, choices) => (many > 0 ? link(viewAddress("review", choices), "", many.toLocaleString()) : "0");

/**
 * @param {Fleet["vehicles"][number]} vehicle
 * @param {string} day
 */
function vehicleCells({ name: vehicle, drives, seconds, metres, serious, per100km, blind, unseen, unwatched, unlocated }, day) {
	const caveats = [
		unwatched > 0 && `${count(unwatched, "drive")} not watched`,
		unlocated > 0 && metres !== null && `${count(unlocated, "drive")} without GPS`,
	].filter(Boolean);
	const caveat = element("p", "caveats", ...(caveats.length > 0 ? [caveats.join(" · ")] : []));
	return [
		element("div", "", link(viewAddress("review", { vehicle, day }), "", vehicle), caveat),
		day ? drives.toLocaleString() : link(viewAddress("drives", { vehicle }), "", drives.toLocaleString()),
		durationInWords(seconds),
		metres === null ? "No GPS" : distanceInWords(metres),
		tally(serious, { vehicle, day, severity: "high", verdict: "all" }),
		per100km?.toFixed(1) ?? "–",
		blind > 0 ? durationInWords(blind) : "None",
		unseen > 0 ? durationInWords(unseen) : "None",
	];
}

/**
 * @param {Fleet["rules"][number]} counts
 * @param {string} day
 */
function ruleCells(counts, day) {
	const { name: rule, items, real, unsure } = counts;
	const judged = real + unsure + counts.false;
	const bar = element("span", "share");
	bar.style.setProperty("--share", percent(counts.false / judged));
	return [
		element("div", "", severityTag(counts), link(viewAddress("review", { rule, day }), "", rule)),
		tally(items, { rule, day, verdict: "all" }),
		tally(items - judged, { rule, day }),
		tally(real, { rule, day, verdict: "real" }),
		tally(unsure, { rule, day, verdict: "unsure" }),
		tally(counts.false, { rule, day, verdict: "false" }),
		judged > 0 ? element("span", "", `${Math.round((100 * counts.false) / judged)}%`, bar) : "–",
	];
}
