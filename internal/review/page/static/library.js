// The first page of a review: the incidents of the newest drives, and then those drives.

import { momentAddress } from "./address.js";
import { element, fill, fillFigures, fillSentences, find, fromTemplate, part, percent, write } from "./dom.js";
import { IncidentList, thumbnail } from "./incidents.js";
import { addressOf, get } from "./server.js";
import { agentsOf, caveatsOf, figuresOf } from "./summary.js";
import { count, dateInWords } from "./words.js";

const root = part(document, "#review");
const list = new IncidentList(part(root, "#incidents"), 8);
const order = find(root, "#order", HTMLSelectElement);

/** The newest first. @type {Drive[]} */
let drives = [];
/** @type {Incident[]} */
let incidents = [];
let chosenRule = "";

order.oninput = showIncidents;

/**
 * @param {Library} library
 * @param {number} newest how many drives it was asked for
 */
export async function updateLibrary(library, newest) {
	const found = await get("incidents", { newest });
	drives = [...library.drives].sort((a, b) => (b.time ?? 0) - (a.time ?? 0));
	const byDrive = Map.groupBy(found, (/** @type {Incident} */ { drive }) => drive);
	incidents = drives.flatMap(({ id }) => byDrive.get(id) ?? []);
	part(root, "#incidents").hidden = drives.length === 0;
	const among = library.older > 0 ? ` in the newest ${count(newest, "drive")}` : "";
	write(part(root, "#incidents .count"), incidents.length > 0 || among ? incidents.length.toLocaleString() + among : "");
	write(part(root, "#drives .more"), library.older > 0 ? `Show older drives (${library.older.toLocaleString()} left)` : "");
	write(part(root, "#drives .count"), drives.length > 0 ? drives.length.toLocaleString() : "");
	const none = library.file ? `${library.file} holds no drives.` : "No drive yet. Each appears here as soon as it begins.";
	fillSentences(part(root, "#drives .empty"), drives.length > 0 ? [] : [none]);
	showIncidents();

	const rows = part(root, "#drives .rows");
	fill(rows, drives, ({ id }) => id, driveRow);
	drives.forEach((drive, i) => {
		describe(rows.children[i], drive, byDrive.get(drive.id) ?? []);
	});
}

function showIncidents() {
	const byRule = [...Map.groupBy(incidents, ({ rule }) => rule)];
	if (!byRule.some(([rule]) => rule === chosenRule)) chosenRule = "";
	const chips = part(root, "#rules");
	const rules = byRule.length > 1 ? ["", ...byRule.map(([rule]) => rule).sort()] : [];
	fill(chips, rules, (rule) => `rule ${rule}`, ruleChip);
	rules.forEach((rule, i) => {
		chips.children[i].ariaPressed = String(rule === chosenRule);
		write(part(chips.children[i], ".count"), String(ofRule(rule).length));
	});

	const measure = order.value === "distance" || order.value === "ttc" ? order.value : null;
	/** @param {Incident} incident */
	const rank = (incident) =>
		order.value === "severity"
			? ["critical", "high", "low"].indexOf(incident.severity)
			: (measure && incident[measure]) || Number.MAX_VALUE;
	order.hidden = incidents.length < 2;
	list.show(
		ofRule(chosenRule).sort((a, b) => rank(a) - rank(b)),
		drives,
	);
}

/** @param {string} rule "" for any */
const ofRule = (rule) => incidents.filter((incident) => !rule || incident.rule === rule);

/** @param {string} rule */
function ruleChip(rule) {
	const chip = element("button", "chip", rule || "All", element("span", "count"));
	chip.onclick = () => {
		chosenRule = rule;
		showIncidents();
	};
	return chip;
}

/** @param {Drive} drive */
function driveRow(drive) {
	const row = fromTemplate("drive-row");
	row.setAttribute("href", drive.playable ? momentAddress({ drive: drive.id, offset: 0, tube: 0, play: true }) : "#live");
	row.prepend(thumbnail(drive.files > 0 ? addressOf("still", { drive: drive.id, offset: 0 }) : "", drive));
	write(part(row, ".name"), drive.source);
	return row;
}

/**
 * @param {Element} row
 * @param {Drive} drive
 * @param {Incident[]} own
 */
function describe(row, drive, own) {
	write(part(row, ".when"), [drive.time ? dateInWords(drive.time) : "", agentsOf(drive)].filter(Boolean).join(" · "));
	fillFigures(part(row, ".figures"), figuresOf(drive));
	fillSentences(part(row, ".caveats"), caveatsOf(drive));
	const strip = part(row, ".strip");
	strip.title = count(own.length, "incident");
	const marks = own.map(({ start, end, severity }) => ({ severity, from: start / drive.length, share: (end - start) / drive.length }));
	fill(strip, marks, JSON.stringify, ({ severity, from, share }) => {
		const mark = element("span", `incident ${severity}`);
		Object.assign(mark.style, { left: percent(from), width: percent(share) });
		return mark;
	});
}
