// The list of drives, newest first.

import { addressedChoices, amendAddress, momentAddress } from "./address.js";
import { fill, fillFigures, fillSentences, fromTemplate, part, write } from "./dom.js";
import { Filters } from "./filters.js";
import { thumbnail } from "./incidents.js";
import { addressOf, get, reasonOf } from "./server.js";
import { agentsOf, caveatsOf, figuresOf } from "./summary.js";
import { incidentMarks } from "./timeline.js";
import { count, dateInWords } from "./words.js";

const drivesPerPage = 100;

const root = part(document, "#drives-view");
const filters = new Filters(root, "drives", showDrives);
const shown = () => Number(addressedChoices().newest) || drivesPerPage;
let asked = 0;
/** The drive of each strip. Its incidents are fetched only when it comes into sight. @type {WeakMap<Element, Drive>} */
const described = new WeakMap();
const inSight = new IntersectionObserver((changes) => {
	for (const { isIntersecting, target } of changes) if (isIntersecting) markIncidents(target).catch(() => described.delete(target));
});

part(root, ".more").onclick = () => {
	amendAddress("drives", { newest: String(shown() + drivesPerPage) });
	showDrives();
};

export async function showDrives() {
	const turn = ++asked;
	const wanted = { newest: shown(), vehicle: addressedChoices().vehicle ?? "" };
	filters.show();
	try {
		const library = await get("drives", wanted);
		if (turn !== asked) return;
		list(library);
		write(part(root, ".problem"), "");
		filters.offerNames();
	} catch (error) {
		write(part(root, ".problem"), `The drives could not be listed. ${reasonOf(error)}`);
	}
}

/** @param {Library} library */
function list({ drives: oldestFirst, older, file }) {
	const drives = oldestFirst.toSorted((a, b) => (b.time ?? 0) - (a.time ?? 0));
	write(part(root, ".more"), older > 0 ? `Show older drives (${older.toLocaleString()} left)` : "");
	write(part(root, ".count"), drives.length > 0 ? (drives.length + older).toLocaleString() : "");
	const none = file ? `${file} holds no drives.` : "No drive yet. Each appears here as soon as it begins.";
	fillSentences(
		part(root, "section > .empty"),
		drives.length > 0 ? [] : [addressedChoices().vehicle ? "This vehicle has no drives." : none],
	);

	const rows = part(root, ".rows");
	fill(rows, drives, ({ id }) => id, driveRow);
	drives.forEach((drive, i) => {
		describe(rows.children[i], drive);
	});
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
 */
function describe(row, drive) {
	const vehicle = drive.vehicle === drive.source ? "" : drive.vehicle;
	write(part(row, ".when"), [vehicle, drive.time ? dateInWords(drive.time) : "", agentsOf(drive)].filter(Boolean).join(" · "));
	fillFigures(part(row, ".figures"), figuresOf(drive));
	fillSentences(part(row, ".caveats"), caveatsOf(drive));
	const strip = part(row, ".strip");
	strip.title = count(drive.incidents, "incident");
	if (described.get(strip)?.events !== drive.events) inSight.observe(strip);
	described.set(strip, drive);
}

/** Marks where in its drive each incident lies. @param {Element} strip */
async function markIncidents(strip) {
	inSight.unobserve(strip);
	const drive = described.get(strip);
	if (!drive) return;
	/** @type {Incident[]} */
	const own = drive.incidents > 0 ? await get("incidents", { drive: drive.id }) : [];
	strip.replaceChildren(...incidentMarks(own, { start: 0, end: drive.length }));
}
