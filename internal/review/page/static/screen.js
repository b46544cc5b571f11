// A drive's picture and its boxes. They are drawn together: a video that showed itself would run ahead of its boxes on a busy machine.

import { find, part, write } from "./dom.js";
import { draw, trailSeconds, tubeUnder } from "./draw.js";
import { agentsBetween, Frames, slack } from "./frames.js";
import { shapeOf } from "./incidents.js";
import { Player } from "./player.js";
import { addViewingButtons } from "./viewing.js";
import { gapInWords } from "./words.js";

export class Screen {
	/** The frame whose boxes are shown. @type {RoadEvent | undefined} */
	frame;
	/** @type {Agent[]} */
	#agents = [];
	/** What was last painted, so that a paused picture does no work. */
	#painted = "";
	#resizes = new ResizeObserver(() => this.repaint());
	#root;
	#canvas;
	#shape;

	/**
	 * @param {HTMLElement} root
	 * @param {Drive} drive
	 * @param {(tube: number) => void} onPress with the tube that was pressed, or 0
	 */
	constructor(root, drive, onPress) {
		this.player = new Player(part(root, ".stage"), drive);
		this.frames = new Frames(drive.id, () => this.repaint());
		this.#root = root;
		this.#shape = shapeOf(drive);
		this.#canvas = find(root, "canvas", HTMLCanvasElement);
		this.#canvas.onclick = (click) => onPress(tubeUnder(this.#canvas, click, this.#agents));
		this.#resizes.observe(part(root, ".stage"));
		addViewingButtons(root);
	}

	close() {
		this.#resizes.disconnect();
		this.player.close();
	}

	repaint() {
		this.#painted = "";
	}

	/**
	 * Shows where the player is, and reports whether that is new.
	 * @param {Timeline} timeline
	 * @param {{chosen?: number, problem?: string, trim?: (frame: RoadEvent) => RoadEvent}} options
	 */
	update(timeline, { chosen = 0, problem = "", trim }) {
		const { shot, offset, playing, waiting } = this.player;
		const frames = this.frames.near(shot?.offset ?? offset);
		const problems = [this.player.problem, this.frames.problem, problem].filter(Boolean).join(" ");
		const picture = shot?.picture;
		const state = [offset, shot?.offset, Boolean(picture), playing, waiting, problems].join();
		if (state === this.#painted) return false;
		this.#painted = state;

		this.#root.style.setProperty("--shape", String(picture ? picture.displayWidth / picture.displayHeight : this.#shape));
		this.#root.ariaBusy = String(waiting || !frames);
		write(part(this.#root, ".overlay"), problems);
		if (shot) this.#paint(shot, (trim ? frames?.map(trim) : frames) ?? [], timeline, chosen);
		return true;
	}

	/**
	 * @param {import("./reel.js").Shot} shot
	 * @param {RoadEvent[]} frames those near it
	 * @param {Timeline} timeline
	 * @param {number} chosen
	 */
	#paint({ picture, offset }, frames, { gaps, incidents }, chosen) {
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
