// An item's clip, which loops from a little before it to a little after.

import { clamp, element, fromTemplate, part, percent, write } from "./dom.js";
import { Frames } from "./frames.js";
import { shapeOf } from "./incidents.js";
import { Player } from "./player.js";
import { Screen } from "./screen.js";
import { scrubs } from "./scrub.js";
import { get } from "./server.js";
import { fineClock } from "./words.js";

const marginSeconds = 2;

export class Clip {
	root = fromTemplate("clip");
	#screen = new Screen(part(this.root, ".screen"), () => this.toggle());
	#resizes = new ResizeObserver(() => this.#repaint());
	/** @type {Timeline} */
	#timeline;
	/** What was last painted, so that a paused clip does no work. */
	#painted = "";
	#animation = 0;
	#shape;
	#player;
	#frames;
	#from = 0;
	#to = 0;

	/**
	 * @param {Item} item
	 * @param {Drive} drive
	 */
	constructor(item, drive) {
		[this.#from, this.#to] = [Math.max(item.start - marginSeconds, 0), Math.min(item.end + marginSeconds, drive.length)];
		this.#shape = shapeOf(drive);
		this.#timeline = { incidents: item.incidents, gaps: [], blind: [], tubes: [] };
		this.#frames = new Frames(drive.id, () => this.#repaint());
		this.#player = new Player(part(this.root, ".stage"), drive);
		this.#player.seek(this.#from);
		this.#player.play(true);

		part(this.root, ".play").onclick = () => this.toggle();
		scrubs(part(this.root, ".track"), this.#player, (share) => this.#from + share * (this.#to - this.#from));
		for (const { start, end, severity } of item.incidents) {
			const mark = element("span", `incident ${severity}`);
			Object.assign(mark.style, { left: percent(this.#shareOf(start)), width: percent(this.#shareOf(end) - this.#shareOf(start)) });
			part(this.root, ".strip").append(mark);
		}
		if (drive.gaps > 0) get("timeline", { drive: drive.id }).then(({ gaps }) => Object.assign(this.#timeline, { gaps }), console.warn);
		this.#resizes.observe(part(this.root, ".stage"));
		this.#animate();
	}

	close() {
		cancelAnimationFrame(this.#animation);
		this.#resizes.disconnect();
		this.#player.close();
		this.root.remove();
	}

	toggle() {
		if (this.#player.offset >= this.#to) this.#player.seek(this.#from);
		this.#player.play(!this.#player.playing);
	}

	/** @param {number} direction -1 or 1 */
	async step(direction) {
		this.#player.play(false);
		const offset = await this.#frames.neighbour(this.#player.offset, direction);
		this.#player.seek(clamp(offset ?? this.#player.offset + direction, this.#from, this.#to));
	}

	/** @param {number} offset */
	#shareOf(offset) {
		return clamp((offset - this.#from) / (this.#to - this.#from || 1), 0, 1);
	}

	#repaint() {
		this.#painted = "";
	}

	#animate() {
		this.#animation = requestAnimationFrame(() => this.#animate());
		const player = this.#player;
		const wasPlaying = player.playing;
		player.tick();
		if (wasPlaying && player.offset >= this.#to && this.#to > this.#from) {
			player.seek(this.#from);
			player.play(true);
		}
		const { shot, offset, playing, waiting, problem } = player;
		const frames = this.#frames.near(shot?.offset ?? offset);
		const state = [offset, shot?.offset, Boolean(shot?.picture), playing, waiting, problem].join();
		if (state === this.#painted) return;
		this.#painted = state;

		const screen = part(this.root, ".screen");
		screen.style.setProperty("--shape", String(shot?.picture ? shot.picture.displayWidth / shot.picture.displayHeight : this.#shape));
		screen.ariaBusy = String(waiting || !frames);
		write(part(screen, ".overlay"), [problem, this.#frames.problem].filter(Boolean).join(" "));
		if (shot) this.#screen.paint(shot, this.#involved(frames ?? []), this.#timeline, 0);
		part(this.root, ".play").ariaLabel = playing ? "Pause" : "Play";
		part(this.root, ".knob").style.left = percent(this.#shareOf(offset));
		write(part(this.root, ".place-in-drive"), fineClock(offset));
	}

	/** The frames with only the item's agents, since other boxes would draw the eye from them. @param {RoadEvent[]} frames */
	#involved(frames) {
		const tubes = new Set(this.#timeline.incidents.map(({ tube }) => tube));
		return frames.map((frame) => ({ ...frame, objects: frame.objects?.filter(({ tube }) => tubes.has(tube)) }));
	}
}
