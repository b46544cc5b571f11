// One frame on a canvas: its picture, and each tube's trail, box and label.

import { drawLabels } from "./labels.js";
import { colourOf } from "./words.js";

export const trailSeconds = 1;
const alarm = "#ff5c5c";

/**
 * @typedef {object} Scene
 * @property {ImageBitmap | VideoFrame | null} picture
 * @property {Agent[]} agents
 * @property {RoadEvent[]} trail the frames of the last trailSeconds
 * @property {number} chosen a tube to set apart, or 0
 * @property {Set<number>} violating the tubes that are breaking a watch rule
 */

/** What each canvas shows. @type {WeakMap<HTMLCanvasElement, {scene: Scene, labels: ReturnType<typeof drawLabels>}>} */
const shown = new WeakMap();

/** It holds for every picture on the page. */
export const boxesAreHidden = () => document.body.classList.contains("no-boxes");

/** Draws a canvas's scene again, unless its picture has been closed, as then a newer one is due. @param {HTMLCanvasElement} canvas */
export function redraw(canvas) {
	const { scene } = shown.get(canvas) ?? {};
	const { picture } = scene ?? {};
	const closed = picture && (picture instanceof ImageBitmap ? picture.width : picture.displayWidth) === 0;
	if (scene && !closed) draw(canvas, scene);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function draw(canvas, scene) {
	const { picture, trail, chosen, violating } = scene;
	const agents = boxesAreHidden() ? [] : scene.agents;
	const { clientWidth: width, clientHeight: height } = canvas;
	const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
	if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
	const pen = canvas.getContext("2d");
	if (!pen || width === 0) return;
	pen.reset();
	pen.scale(devicePixelRatio, devicePixelRatio);
	if (picture) pen.drawImage(picture, 0, 0, width, height);
	pen.lineJoin = pen.lineCap = "round";

	const anyChosen = agents.some(({ tube }) => tube === chosen);
	const boxes = agents.map((agent) => {
		const stressed = agent.tube === chosen || violating.has(agent.tube);
		const [x1, y1, x2, y2] = agent.box;
		return {
			agent,
			stressed,
			colour: violating.has(agent.tube) ? alarm : colourOf(agent.agent),
			strength: anyChosen && !stressed ? 0.6 : 1,
			area: { x: x1 * width, y: y1 * height, width: (x2 - x1) * width, height: (y2 - y1) * height },
		};
	});
	for (const { agent, stressed, colour, strength, area } of boxes) {
		pen.strokeStyle = pen.fillStyle = colour;
		pen.lineWidth = stressed ? 2.5 : 1.5;
		const past = trail.flatMap((frame) => frame.objects?.find(({ tube }) => tube === agent.tube) ?? []);
		const feet = [...past, agent].map(({ box }) => [((box[0] + box[2]) / 2) * width, box[3] * height]);
		for (let i = 1; i < feet.length; i++) {
			pen.globalAlpha = (0.7 * strength * i) / feet.length;
			pen.beginPath();
			pen.moveTo(feet[i - 1][0], feet[i - 1][1]);
			pen.lineTo(feet[i][0], feet[i][1]);
			pen.stroke();
		}
		pen.globalAlpha = strength;
		pen.setLineDash(agent.flipped.length > 0 ? [6, 5] : []);
		pen.strokeRect(area.x, area.y, area.width, area.height);
		pen.setLineDash([]);
		pen.globalAlpha = 0.18;
		if (violating.has(agent.tube)) pen.fillRect(area.x, area.y, area.width, area.height);
	}
	shown.set(canvas, { scene, labels: drawLabels(pen, boxes, width, height) });
}

/**
 * The tube of the label under a press, or else of the smallest box, or 0.
 * @param {HTMLCanvasElement} canvas
 * @param {MouseEvent} press
 * @param {Agent[]} agents
 */
export function tubeUnder(canvas, press, agents) {
	if (boxesAreHidden()) return 0;
	const label = shown.get(canvas)?.labels.find(({ place }) => {
		const [x, y] = [press.offsetX - place.x, press.offsetY - place.y];
		return x >= 0 && x <= place.width && y >= 0 && y <= place.height;
	});
	if (label) return label.tube;
	const [x, y] = [press.offsetX / canvas.clientWidth, press.offsetY / canvas.clientHeight];
	const under = agents.filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
	return under.sort((a, b) => a.box[2] - a.box[0] - (b.box[2] - b.box[0]))[0]?.tube ?? 0;
}
