// A drive's picture and its boxes. They are drawn together: a video that showed itself would run ahead of its boxes on a busy machine.

import { find, part, write } from "./dom.js";
import { draw, trailSeconds, tubeUnder } from "./draw.js";
import { agentsBetween, slack } from "./frames.js";
import { addViewingButtons } from "./viewing.js";
import { gapInWords } from "./words.js";

export class Screen {
	/** The frame whose boxes are shown. @type {RoadEvent | undefined} */
	frame;
	/** @type {Agent[]} */
	#agents = [];
	#root;
	#canvas;

	/**
	 * @param {HTMLElement} root
	 * @param {(tube: number) => void} onPress with the tube that was pressed, or 0
	 */
	constructor(root, onPress) {
		this.#root = root;
		this.#canvas = find(root, "canvas", HTMLCanvasElement);
		this.#canvas.onclick = (click) => onPress(tubeUnder(this.#canvas, click, this.#agents));
		addViewingButtons(root);
	}

	/**
	 * @param {import("./reel.js").Shot} shot
	 * @param {RoadEvent[]} frames those near it
	 * @param {Timeline} timeline
	 * @param {number} chosen
	 */
	paint({ picture, offset }, frames, { gaps, incidents }, chosen) {
		const index = frames.findLastIndex((frame) => frame.offset <= offset + slack);
		const [last, next] = [frames[index], frames[index + 1]];
		const onFrame = last && offset - last.offset <= slack;
		const gap = onFrame ? undefined : gaps.find(({ start, end }) => start <= offset && offset < end);
		const beforeGap = last && next && gaps.some(({ start, end }) => start < next.offset && end > last.offset + slack);
		this.frame = gap ? undefined : last;
		this.#agents = this.frame ? agentsBetween(this.frame, beforeGap ? undefined : next, offset) : [];

		const now = this.frame?.offset ?? Number.NaN;
		const happening = incidents.filter(({ start, end }) => start - slack <= now && now <= end + slack);
		draw(this.#canvas, {
			picture,
			agents: this.#agents,
			trail: frames.filter((frame) => frame.offset <= now && frame.offset > now - trailSeconds),
			chosen,
			violating: new Set(happening.flatMap(({ tube }) => tube ?? [])),
		});
		this.#canvas.dataset.frame = String(this.frame?.frame ?? "");
		write(part(this.#root, ".alarm"), [...new Set(happening.map(({ rule }) => rule))].join(" · "));
		write(part(this.#root, ".gap-note"), gap ? gapInWords(gap) : "");
	}
}
