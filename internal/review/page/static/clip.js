// An item's clip, which loops from a little before it to a little after.

import { clamp, fromTemplate, part, percent, write } from "./dom.js";
import { Screen } from "./screen.js";
import { scrubs } from "./scrub.js";
import { get } from "./server.js";
import { incidentMarks } from "./timeline.js";
import { fineClock } from "./words.js";

const marginSeconds = 2;

export class Clip {
	root = fromTemplate("clip");
	/** @type {Timeline} */
	#timeline;
	#animation = 0;
	#screen;
	#player;
	#from = 0;
	#to = 0;

	/**
	 * @param {Item} item
	 * @param {Drive} drive
	 */
	constructor(item, drive) {
		[this.#from, this.#to] = [Math.max(item.start - marginSeconds, 0), Math.min(item.end + marginSeconds, drive.length)];
		this.#timeline = { incidents: item.incidents, gaps: [], blind: [], tubes: [] };
		this.#screen = new Screen(part(this.root, ".screen"), drive, () => this.toggle());
		this.#player = this.#screen.player;
		this.#player.seek(this.#from);
		this.#player.play(true);

		part(this.root, ".play").onclick = () => this.toggle();
		scrubs(part(this.root, ".track"), this.#player, (share) => this.#from + share * (this.#to - this.#from));
		part(this.root, ".strip").append(...incidentMarks(item.incidents, { start: this.#from, end: this.#to }));
		if (drive.gaps > 0) get("timeline", { drive: drive.id }).then(({ gaps }) => Object.assign(this.#timeline, { gaps }), console.warn);
		this.#animate();
	}

	close() {
		cancelAnimationFrame(this.#animation);
		this.#screen.close();
		this.root.remove();
	}

	toggle() {
		if (this.#player.offset >= this.#to) this.#player.seek(this.#from);
		this.#player.play(!this.#player.playing);
	}

	/** @param {number} direction -1 or 1 */
	async step(direction) {
		this.#player.play(false);
		const offset = await this.#screen.frames.neighbour(this.#player.offset, direction);
		this.#player.seek(clamp(offset ?? this.#player.offset + direction, this.#from, this.#to));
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
		if (!this.#screen.update(this.#timeline, { trim: (frame) => this.#involved(frame) })) return;
		part(this.root, ".play").ariaLabel = player.playing ? "Pause" : "Play";
		part(this.root, ".knob").style.left = percent(clamp((player.offset - this.#from) / (this.#to - this.#from || 1), 0, 1));
		write(part(this.root, ".place-in-drive"), fineClock(player.offset));
	}

	/** A frame with only the item's agents, since other boxes would draw the eye from them. @param {RoadEvent} frame */
	#involved(frame) {
		return { ...frame, objects: frame.objects?.filter(({ tube }) => this.#timeline.incidents.some((incident) => incident.tube === tube)) };
	}
}
