// Incidents as tiles: each has its picture, with the agent's box, and leads to its moment.

import { isPlaying, playAddress } from "./address.js";
import { clamp, element, fill, link, part, percent, reveal, write } from "./dom.js";
import { loadStill } from "./stills.js";
import { whyNoIncidents } from "./summary.js";
import { dateInWords, fineClock, measures, say, severityTag, speedInWords, tubeTag } from "./words.js";

/** How many tiles are shown at first, and how many more at each asking. */
const [firstPage, pageSize] = [500, 48];

/** @param {Incident} incident */
export const incidentAddress = ({ drive, start, tube }) => playAddress(drive, start, tube);

/** @param {Incident} incident */
export const incidentInWords = ({ rule, severity, tube, agent, start }) =>
	`${rule}${severity === "low" ? "" : ` (${severity})`}: ${agent ? `#${tube} ${say(agent)}` : "own vehicle"} at ${fineClock(start)}`;

/** @param {Drive | undefined} drive */
export const shapeOf = (drive) =>
	drive?.setup?.width && drive.setup.height ? ((drive.setup.pixel_aspect ?? 1) * drive.setup.width) / drive.setup.height : 16 / 9;

/**
 * A still that says so if it cannot be had.
 * @param {string} address
 * @param {Drive | undefined} drive
 */
export function thumbnail(address, drive) {
	const missing = element("span", "missing", address ? "" : "No video");
	const picture = element("div", "picture");
	picture.style.setProperty("--shape", String(shapeOf(drive)));
	if (address) {
		const image = Object.assign(element("img", ""), { alt: "" });
		loadStill(image, address, (loaded) => write(missing, loaded ? "" : "No picture"));
		picture.prepend(image);
	}
	return element("div", "thumbnail", picture, missing);
}

/**
 * Marks a box on a picture, and moves in on it, since most agents are small in a dashcam's wide view.
 * @param {HTMLElement} picture
 * @param {Agent["box"]} box
 */
export function closeUp(picture, [x1, y1, x2, y2]) {
	const mark = element("span", "box");
	Object.assign(mark.style, { left: percent(x1), top: percent(y1), width: percent(x2 - x1), height: percent(y2 - y1) });
	picture.append(mark);
	const zoom = clamp(0.5 / Math.max(x2 - x1, y2 - y1), 1, 2);
	/** @param {number} middle */
	const shift = (middle) => percent(clamp(zoom * (0.5 - middle), (1 - zoom) / 2, (zoom - 1) / 2));
	picture.style.translate = `${shift((x1 + x2) / 2)} ${shift((y1 + y2) / 2)}`;
	picture.style.setProperty("--zoom", String(zoom));
}

/**
 * @param {Incident} incident
 * @param {Drive} drive
 */
function tile(incident, drive) {
	const { rule, start, end, open, time, position, object } = incident;
	const picture = thumbnail(incident.picture, drive);
	if (object) closeUp(part(picture, ".picture"), object.box);
	picture.append(element("span", "badge", open ? "not cleared" : `${(end - start).toFixed(1)} s`));
	const when = [time ? dateInWords(time) : `at ${fineClock(start)}`, ...(position ? [speedInWords(position.speed)] : [])];
	const who = object ? say(object.agent) : "own vehicle";
	const text = element(
		"div",
		"text",
		element("h3", "", rule),
		element("p", "facts", severityTag(incident), object ? tubeTag(object) : "", [who, ...measures(incident)].join(" · ")),
		element("p", "dim", when.join(" · ")),
	);
	const made = link(incidentAddress(incident), "tile", picture, text);
	made.title = incidentInWords(incident);
	Object.assign(made.dataset, { start: String(start), end: String(end) });
	return made;
}

/** Tiles, a page at a time, since the server decodes a picture for each. */
export class IncidentList {
	#most = firstPage;
	#root;

	/** @param {HTMLElement} root holds .tiles, .more and .empty */
	constructor(root) {
		this.#root = root;
	}

	/**
	 * @param {Incident[]} incidents
	 * @param {Drive} drive
	 */
	show(incidents, drive) {
		fill(
			part(this.#root, ".tiles"),
			incidents.slice(0, this.#most),
			({ tube, rule, start, open }) => [tube, start, open, rule].join(),
			(incident) => tile(incident, drive),
		);
		part(this.#root, ".more").onclick = () => {
			this.#most += pageSize;
			this.show(incidents, drive);
		};
		const left = incidents.length - this.#most;
		write(part(this.#root, ".more"), left > 0 ? `Show more (${left.toLocaleString()} left)` : "");
		const why = incidents.length === 0 ? whyNoIncidents(drive) : [];
		fill(part(this.#root, ".empty"), why, String, (text) => element(text === why[0] ? "h3" : "p", "", text));
	}

	/** Marks the tiles of what is happening. @param {number} offset */
	highlight(offset) {
		for (const tile of this.#root.querySelectorAll("a")) {
			const current = isPlaying({ start: Number(tile.dataset.start), end: Number(tile.dataset.end) }, offset);
			if (current && !tile.matches(".current") && !this.#root.matches(":hover")) reveal(tile, this.#root);
			tile.classList.toggle("current", current);
		}
	}
}
