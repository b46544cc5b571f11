// The labels of a frame's boxes. Every box gets one, and in a crowd they get shorter and move aside.
// None covers an agent that is being judged, which is one that is chosen or is breaking a rule.

import { clamp } from "./dom.js";
import { inWords, say } from "./words.js";

const labelHeight = 17;
const padding = 4;

/** @typedef {{x: number, y: number, width: number, height: number}} Area */
/** @typedef {{agent: Agent, area: Area, colour: string, strength: number, stressed: boolean}} Box */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box[]} boxes
 * @param {number} width
 * @param {number} height
 * @returns {{tube: number, place: Area}[]} the topmost first
 */
export function drawLabels(pen, boxes, width, height) {
	pen.font = "600 11.5px system-ui, sans-serif";
	pen.lineWidth = 1;
	const room = width / boxes.length;
	const judged = boxes.filter(({ stressed }) => stressed).map(({ area }) => area);
	/** @type {Area[]} */
	const taken = [];
	const byRank = [...boxes].sort((a, b) => Number(b.stressed) - Number(a.stressed) || b.area.height - a.area.height);
	const labels = byRank.flatMap((box) => {
		const { agent, area, stressed } = box;
		const texts = [`#${agent.tube} ${inWords(agent)}`, `#${agent.tube} ${say(agent.agent)}`, `#${agent.tube}`];
		const allowed = stressed ? width : Math.min(Math.max(room, area.width), width);
		const text = texts.find((text) => pen.measureText(text).width + 2 * padding <= allowed) ?? texts[2];
		const places = placesNear(area, pen.measureText(text).width + 2 * padding, judged, width, height);
		const clear = places.filter((place) => !judged.some((other) => overlap(place, other)));
		const place = clear.find((place) => !taken.some((other) => overlap(place, other))) ?? clear[0] ?? (stressed && places[0]);
		if (!place) return []; // the judged agent fills the picture
		taken.push(place);
		return { ...box, text, place };
	});
	for (const { area, colour, strength, place } of labels) {
		pen.globalAlpha = strength;
		pen.strokeStyle = colour;
		pen.beginPath();
		const x = clamp(area.x, place.x + 1, place.x + place.width - 1);
		pen.moveTo(x, place.y + labelHeight / 2);
		pen.lineTo(clamp(x, area.x, area.x + area.width), clamp(place.y, area.y, area.y + area.height));
		pen.stroke();
	}
	for (const { colour, strength, text, place } of labels.toReversed()) {
		pen.globalAlpha = strength;
		pen.fillStyle = colour;
		pen.beginPath();
		pen.roundRect(place.x, place.y, place.width, labelHeight, 3);
		pen.fill();
		pen.globalAlpha = 1;
		pen.fillStyle = "#0e1116";
		pen.fillText(text, place.x + padding, place.y + 12.5);
	}
	return labels.map(({ agent, place }) => ({ tube: agent.tube, place }));
}

/**
 * Areas that only touch do not overlap.
 * @param {Area} a
 * @param {Area} b
 */
const overlap = (a, b) =>
	Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x) > 0.5 && Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y) > 0.5;

/**
 * Where a box's label could go, the nearest first: above or below it, in its own column or beside an agent that is being judged.
 * @param {Area} box
 * @param {number} length
 * @param {Area[]} judged
 * @param {number} width
 * @param {number} height
 * @returns {Area[]}
 */
function placesNear(box, length, judged, width, height) {
	const columns = [box.x - 1, ...judged.flatMap((other) => [other.x + other.width + padding, other.x - length - padding])];
	const places = [];
	for (const x of new Set(columns.map((x) => clamp(x, 0, width - length)))) {
		const aside = Math.max(x - box.x - box.width, box.x - x - length, 0);
		for (let away = 0; away < height; away += labelHeight + 1) {
			for (const y of [box.y - labelHeight - away, box.y + box.height + away]) {
				places.push({ x, y: clamp(y, 0, height - labelHeight), width: length, height: labelHeight, distance: away + 2 * aside });
			}
		}
	}
	return places.sort((a, b) => a.distance - b.distance);
}
