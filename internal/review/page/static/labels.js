// The labels of a frame's boxes. Every box gets one, and in a crowd they get shorter and move aside.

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
 */
export function drawLabels(pen, boxes, width, height) {
	pen.font = "600 11.5px system-ui, sans-serif";
	pen.lineWidth = 1;
	const room = width / boxes.length;
	/** @type {Area[]} */
	const taken = [];
	const byRank = [...boxes].sort((a, b) => Number(b.stressed) - Number(a.stressed) || b.area.height - a.area.height);
	const labels = byRank.map((box) => {
		const { agent, area, stressed } = box;
		const texts = [`#${agent.tube} ${inWords(agent)}`, `#${agent.tube} ${say(agent.agent)}`, `#${agent.tube}`];
		const allowed = stressed ? width : Math.min(Math.max(room, area.width), width);
		const text = texts.find((text) => pen.measureText(text).width + 2 * padding <= allowed) ?? texts[2];
		const place = freePlace(area, pen.measureText(text).width + 2 * padding, taken, width, height);
		taken.push(place);
		return { ...box, text, place };
	});
	for (const { area, colour, strength, place } of labels) {
		pen.globalAlpha = strength;
		pen.strokeStyle = colour;
		pen.beginPath();
		pen.moveTo(place.x + 1, place.y + labelHeight / 2);
		pen.lineTo(area.x, clamp(place.y, area.y, area.y + area.height));
		pen.stroke();
	}
	for (const { colour, strength, text, place } of labels.reverse()) {
		pen.globalAlpha = strength;
		pen.fillStyle = colour;
		pen.beginPath();
		pen.roundRect(place.x, place.y, place.width, labelHeight, 3);
		pen.fill();
		pen.globalAlpha = 1;
		pen.fillStyle = "#0e1116";
		pen.fillText(text, place.x + padding, place.y + 12.5);
	}
}

/**
 * The nearest place above or below a box that covers no other label. If there is none, it is the one just above.
 * @param {Area} box
 * @param {number} length
 * @param {Area[]} taken
 * @param {number} width
 * @param {number} height
 * @returns {Area}
 */
function freePlace(box, length, taken, width, height) {
	const x = clamp(box.x - 1, 0, width - length);
	/** @param {number} y */
	const at = (y) => ({ x, y: clamp(y, 0, height - labelHeight), width: length, height: labelHeight });
	const inColumn = taken.filter((other) => x < other.x + other.width && other.x < x + length);
	for (let away = 0; away < height; away += labelHeight + 1) {
		for (const place of [at(box.y - labelHeight - away), at(box.y + box.height + away)]) {
			if (inColumn.every((other) => Math.abs(place.y - other.y) >= labelHeight)) return place;
		}
	}
	return at(box.y - labelHeight);
}
