// A source's card in the live view. Frames come in bursts, a clip at a time, and are played out evenly.

import { fillFigures, find, fromTemplate, part, write } from "./dom.js";
import { draw, trailSeconds, tubeUnder } from "./draw.js";
import { Inspector } from "./inspector.js";
import { addressOf, sleep } from "./server.js";
import { addViewingButtons } from "./viewing.js";
import { clock, fineClock, say, showState } from "./words.js";

const mostKept = 24;
const mostBehind = 12;

export class Card {
	/** @type {Entry[]} */
	#queue = [];
	/** @type {RoadEvent[]} */
	#played = [];
	/** @type {ImageBitmap | null} */
	#picture = null;
	/** The recent violation and cleared events. @type {RoadEvent[]} */
	#verdicts = [];
	#playing = false;
	#paused = false;
	#visible = false;
	#source;
	#board;
	#canvas;
	#watchers;

	/**
	 * @param {Source} source
	 * @param {string} board
	 */
	constructor(source, board) {
		this.#source = source;
		this.#board = board;
		this.run = source.run;
		this.root = fromTemplate("card");
		this.inspector = new Inspector(this.root, () => this.#paint());
		this.#canvas = find(this.root, "canvas", HTMLCanvasElement);
		part(this.root, ".name").textContent = part(this.root, ".name").title = source.name;
		part(this.root, ".pause").onclick = () => this.#pause(!this.#paused);
		this.#canvas.onpointerdown = (press) => this.inspector.choose(tubeUnder(this.#canvas, press, this.#played.at(-1)?.objects ?? []));
		addViewingButtons(part(this.root, ".screen"));
		this.#watchers = [
			new ResizeObserver(() => requestAnimationFrame(() => this.#paint())),
			new IntersectionObserver((changes) => {
				this.#visible = changes.at(-1)?.isIntersecting ?? true;
				this.#play();
			}),
		];
		for (const watcher of this.#watchers) watcher.observe(this.root);
	}

	remove() {
		for (const watcher of this.#watchers) watcher.disconnect();
		this.#queue = [];
		this.root.remove();
	}

	/**
	 * @param {Source} source
	 * @param {Entry[]} feed
	 */
	update(source, feed) {
		const verdicts = feed.map(({ event }) => event).filter((event) => event.rule && event.run === source.run);
		this.#verdicts = [...this.#verdicts, ...verdicts].slice(-200);
		if (source.returns !== this.#source.returns) this.#forget();
		this.#source = source;
		this.#queue = [...this.#queue, ...source.shots].slice(-mostKept);
		showState(part(this.root, ".state"), source.state);
		part(this.root, ".pause").hidden = source.state !== "online" && !this.#paused;
		const { setup } = source;
		write(part(this.root, ".model"), setup?.model ? `${setup.model} · ${setup.policy} at ${setup.threshold}` : "");
		this.#describe();
		this.#play();
	}

	/** A camera that is back must not seem to show what it saw before it went. */
	#forget() {
		this.#queue = [];
		if (this.#paused) return;
		this.#picture?.close();
		[this.#picture, this.#played] = [null, []];
		this.#canvas.dataset.frame = "";
		this.inspector.show(undefined, null);
		draw(this.#canvas, { picture: null, agents: [], trail: [], chosen: 0, violating: new Set() });
	}

	/** @param {boolean} paused */
	#pause(paused) {
		this.#paused = paused;
		part(this.root, ".pause").textContent = paused ? "Resume" : "Pause";
		this.#play();
	}

	async #play() {
		if (this.#playing) return;
		this.#playing = true;
		while (this.#queue.length > 0 && !this.#paused && this.#visible) {
			// Only a source that has more to come is worth catching up with.
			const behind = this.#source.state === "online" ? this.#queue.length : 0;
			const shots = this.#queue.splice(0, behind > mostBehind ? behind : 1);
			const began = performance.now();
			await this.#show(shots);
			const interval = Math.min(900 / (this.#source.rate || 12), 1000) / (behind > mostBehind / 2 ? 1.5 : 1);
			await sleep(interval - (performance.now() - began));
		}
		this.#playing = false;
	}

	/** Shows the last of the shots. Boxes are never drawn on another frame's picture. @param {Entry[]} shots */
	async #show(shots) {
		const shot = shots[shots.length - 1];
		const { returns } = this.#source;
		let picture = null;
		if (shot.picture) {
			picture = await fetch(addressOf("picture", { board: this.#board, id: shot.id }), { signal: AbortSignal.timeout(10000) })
				.then((response) => response.blob())
				.then(createImageBitmap)
				.catch(() => null);
		}
		if (returns !== this.#source.returns) return picture?.close();
		if (this.#paused || (shot.picture && !picture)) {
			if (this.#queue.length === 0) this.#queue.push(shot); // there may never be a later one
			return;
		}
		this.#picture?.close();
		this.#picture = picture;
		this.#played = [...this.#played, ...shots.map(({ event }) => event)].filter(({ offset }) => offset >= shot.event.offset - trailSeconds);
		this.#canvas.dataset.frame = String(shot.event.frame);
		this.#canvas.style.setProperty("--shape", String(picture ? picture.width / picture.height : 4 / 3));
		this.inspector.show(shot.event.objects, shot.threshold);
		this.#paint();
		this.#describe();
	}

	#paint() {
		const shown = this.#played.at(-1);
		if (!shown) return;
		const latest = new Map(this.#verdicts.filter(({ seq }) => seq < shown.seq).map((e) => [`${e.object?.tube} ${e.rule}`, e]));
		const violating = new Set([...latest.values()].flatMap(({ type, object }) => (type === "violation" && object ? object.tube : [])));
		draw(this.#canvas, {
			picture: this.#picture,
			agents: shown.objects ?? [],
			trail: this.#played,
			chosen: this.inspector.tube,
			violating,
		});
	}

	#describe() {
		const { state, rate, lag, gaps, lost, tubes, violations } = this.#source;
		const shown = this.#played.at(-1);
		const expected = state === "online" || state === "stalled";
		fillFigures(part(this.root, ".figures"), {
			Time: shown ? fineClock(shown.offset) : "–",
			Frame: shown ? String(shown.frame) : "–",
			Rate: state === "online" && rate > 0 ? `${rate.toFixed(1)} /s` : "–",
			Lag: expected && lag !== null ? `${lag.toFixed(1)} s` : "–",
			Gaps: lost > 0 ? `${gaps} (${lost} frames)` : String(gaps),
			Tubes: String(tubes),
			...(shown?.ego && { "Own vehicle": say(shown.ego.action) }),
			...(violations > 0 && { Violations: String(violations) }),
		});
		write(part(this.root, ".overlay"), this.#note());
	}

	#note() {
		const { state, detail, frames, silent, returns } = this.#source;
		if (state === "offline") return `Offline${detail ? `: ${detail}` : ""}. Waiting for it to come back.`;
		if (state === "stalled") return `Its frames are overdue, and its last event was ${clock(silent)} ago. This picture is old.`;
		if (state === "failed") return `Failed: ${detail}`;
		if (state === "online" && returns > 0 && this.#played.length === 0) return "It is back. Waiting for a frame…";
		if (frames === 0) return state === "online" ? "Waiting for the first frame…" : "No frames";
		return this.#played.length > 0 && !this.#picture ? "No video for this frame" : "";
	}
}
