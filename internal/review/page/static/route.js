// A drive's route, drawn from its positions alone, with north at the top. It has the incidents, and the car's place.

import { find, link, part, write } from "./dom.js";
import { incidentAddress, incidentInWords } from "./incidents.js";
import { distanceInWords, speedInWords } from "./words.js";

const metresPerDegree = 111_195;
const margin = 30;
/** The drawing spans at least this many metres, so that a parked car's GPS noise does not look like a journey. */
const leastMetres = 60;
/** A pin can be pressed within this many pixels of its middle. */
const reach = 14;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
	const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
	for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
	made.append(...children);
	return made;
}

/**
 * Fits fixes into a drawing.
 * @param {Route["lines"][number]} fixes
 * @param {number} width
 * @param {number} height
 */
function projection(fixes, width, height) {
	const [, lat0, lon0] = fixes[0];
	/** Metres east and south of the first fix, also across the 180th meridian. @type {(lat: number, lon: number) => number[]} */
	const metres = (lat, lon) => [
		(((lon - lon0 + 540) % 360) - 180) * metresPerDegree * Math.cos((lat0 * Math.PI) / 180),
		(lat0 - lat) * metresPerDegree,
	];
	const places = fixes.map(([, lat, lon]) => metres(lat, lon));
	const [across, down] = [0, 1].map((axis) => {
		const values = places.map((place) => place[axis]);
		const [least, most] = [Math.min(...values), Math.max(...values)];
		return { middle: (least + most) / 2, size: Math.max(most - least, leastMetres) };
	});
	const scale = Math.min((width - 2 * margin) / across.size, (height - 2 * margin) / down.size);
	/** @type {(lat: number, lon: number) => number[]} */
	const project = (lat, lon) => {
		const [east, south] = metres(lat, lon);
		return [width / 2 + (east - across.middle) * scale, height / 2 + (south - down.middle) * scale];
	};
	return { project, scale };
}

/**
 * Gathers incidents into pins that are too far apart to cover each other.
 * @param {Incident[]} incidents
 * @param {(lat: number, lon: number) => number[]} project
 */
function gather(incidents, project) {
	/** @type {{x: number, y: number, incidents: Incident[]}[]} */
	const pins = [];
	for (const incident of incidents) {
		if (!incident.position) continue;
		const [x, y] = project(incident.position.lat, incident.position.lon);
		const near = pins.find((pin) => Math.hypot(pin.x - x, pin.y - y) < 2 * reach);
		if (near) near.incidents.push(incident);
		else pins.push({ x, y, incidents: [incident] });
	}
	return pins;
}

export class RouteView {
	/** @type {Route["lines"]} */
	#lines = [];
	/** @type {Incident[]} */
	#incidents = [];
	/** @type {ReturnType<typeof projection> | undefined} */
	#fit;
	/** @type {Position | undefined} */
	#position;
	#root;
	#drawing;

	/**
	 * @param {HTMLElement} root
	 * @param {(offset: number) => void} onPress
	 */
	constructor(root, onPress) {
		this.#root = root;
		this.#drawing = find(root, "svg", SVGSVGElement);
		root.addEventListener("click", () => this.#offer([]), { capture: true });
		root.addEventListener("keydown", ({ key }) => key === "Escape" && this.#offer([]));
		new ResizeObserver(() => this.#draw()).observe(this.#drawing);
		find(root, ".roads", SVGElement).onclick = ({ clientX, clientY }) => {
			const { left, top } = this.#drawing.getBoundingClientRect();
			const fixes = this.#lines.flat().map(([offset, lat, lon]) => {
				const [x, y] = this.#fit?.project(lat, lon) ?? [];
				return { offset, away: Math.hypot(left + x - clientX, top + y - clientY) };
			});
			onPress(fixes.reduce((nearest, fix) => (fix.away < nearest.away ? fix : nearest)).offset);
		};
	}

	/**
	 * @param {Route} route
	 * @param {Incident[]} incidents
	 */
	show({ lines }, incidents) {
		[this.#lines, this.#incidents] = [lines, incidents];
		this.#root.dataset.gps = String(lines.length > 0);
		this.#draw();
	}

	/** @param {Position | undefined} position */
	follow(position) {
		this.#position = position;
		const car = find(this.#root, ".car", SVGElement);
		car.style.display = position && this.#fit ? "" : "none";
		const said = position && `${speedInWords(position.speed)} · ${position.lat.toFixed(5)}, ${position.lon.toFixed(5)}`;
		write(part(this.#root, ".place"), said ?? "No position at this moment");
		if (position && this.#fit)
			car.setAttribute("transform", `translate(${this.#fit.project(position.lat, position.lon)}) rotate(${position.heading})`);
	}

	/** A pin plays its incident. One that stands for several says how many, and lists them. @param {ReturnType<typeof gather>[number]} pin */
	#pin({ x, y, incidents }) {
		const severity = ["critical", "high"].find((level) => incidents.some((incident) => incident.severity === level)) ?? "low";
		const attributes = { transform: `translate(${x} ${y})`, "data-severity": severity };
		const common = [shape("title", {}, incidents.map(incidentInWords).join("\n")), shape("circle", { class: "reach", r: reach })];
		if (incidents.length === 1)
			return shape("a", { ...attributes, href: incidentAddress(incidents[0]), tabindex: -1 }, ...common, shape("circle", { r: 6 }));
		const pin = shape("g", attributes, ...common, shape("circle", { r: 10 }), shape("text", {}, String(incidents.length)));
		pin.onclick = () => this.#offer(incidents);
		return pin;
	}

	/** @param {Incident[]} incidents none closes the list */
	#offer(incidents) {
		const choices = part(this.#root, ".choices");
		choices.hidden = incidents.length === 0;
		if (choices.hidden) return;
		const rows = incidents.map((incident) => link(incidentAddress(incident), "row", incidentInWords(incident)));
		choices.replaceChildren(...rows);
		rows[0].focus({ preventScroll: true });
	}

	#draw() {
		const { width, height } = this.#drawing.getBoundingClientRect();
		if (this.#lines.length === 0 || Math.min(width, height) <= 2 * margin) return;
		this.#fit = projection(this.#lines.flat(), width, height);
		const { project, scale } = this.#fit;
		const d = this.#lines.map((line) => `M${line.map(([, lat, lon]) => project(lat, lon)).join(" ")}h0`).join("");
		const [cx, cy] = project(this.#lines[0][0][1], this.#lines[0][0][2]);
		find(this.#root, ".roads", SVGElement).replaceChildren(
			shape("path", { class: "verge", d }),
			shape("path", { class: "road", d }),
			shape("circle", { class: "origin", cx, cy, r: 4 }, shape("title", {}, "Start")),
		);
		const pins = gather(this.#incidents, project).map((pin) => this.#pin(pin));
		find(this.#root, ".pins", SVGElement).replaceChildren(...pins);

		const power = 10 ** Math.floor(Math.log10(90 / scale));
		const metres = power * ([5, 2].find((times) => times * power * scale <= 90) ?? 1);
		write(part(this.#root, ".scale"), distanceInWords(metres));
		part(this.#root, ".scale").style.width = `${metres * scale}px`;
		this.follow(this.#position);
	}
}
