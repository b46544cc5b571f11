// Plays a drive as one video, although it is many parts. The next part is loaded ahead, so that a join does not show.

import { clamp } from "./dom.js";
import { loadReel } from "./reel.js";

/** @typedef {import("./reel.js").Reel} Reel */

const aheadSeconds = 6;
/** Footage that could not be had is asked for again, after a wait that doubles from the first of these to the second. */
const [soonestRetry, latestRetry] = [500, 4000];

export class Player {
	/** Where the playhead is. */
	offset = 0;
	/** Where it was last put, before it played on. */
	sought = 0;
	/** The picture to show, which follows the playhead. @type {import("./reel.js").Shot | undefined} */
	shot;
	playing = false;
	rate = 1;
	/** @type {Reel | undefined} */
	#reel;
	/** @type {Promise<Reel> | undefined} */
	#ahead;
	#loading = false;
	#convert = false;
	#closed = false;
	#retry = { at: 0, wait: soonestRetry };
	#stage;
	#drive;

	/**
	 * @param {HTMLElement} stage where the video goes
	 * @param {Drive} drive
	 */
	constructor(stage, drive) {
		this.#stage = stage;
		this.#drive = drive.id;
		this.length = drive.length;
	}

	/** Why there is no video, or "". */
	get problem() {
		return this.#reel?.part.problem ?? "";
	}

	get waiting() {
		return this.#loading || (this.#reel?.video?.readyState ?? Infinity) < HTMLMediaElement.HAVE_CURRENT_DATA;
	}

	/** @param {number} offset */
	seek(offset) {
		this.sought = clamp(offset, 0, this.length);
		this.#move(offset);
	}

	/** @param {number} offset */
	#move(offset) {
		this.offset = clamp(offset, 0, this.length);
		if (this.#loading) return;
		if (!this.#reel?.holds(this.offset)) return void this.#change();
		this.#reel.seek(this.offset);
		this.#run();
	}

	/** @param {boolean} playing */
	play(playing) {
		if (playing && this.offset >= this.length) this.seek(0);
		const stops = this.playing && !playing;
		this.playing = playing;
		// A video runs on a little after it is told to pause, perhaps into what is not its part.
		if (stops) this.#move(this.offset);
		else this.#run();
	}

	/** @param {number} rate */
	setRate(rate) {
		this.rate = rate;
		this.#run();
	}

	close() {
		this.#closed = true;
		this.shot?.picture?.close();
		this.#reel?.release();
		this.#ahead?.then((reel) => reel.release());
	}

	/** Follows the video. Call it for each frame that the browser draws. */
	tick() {
		const reel = this.#reel;
		if (!reel || this.#loading) return;
		if (reel.video?.error) return void this.#recover(reel);
		const shot = reel.capture();
		// A picture that has not changed stays open, so that it can be drawn again.
		if (shot?.picture && this.shot?.picture && shot.offset === this.shot.offset) shot.picture.close();
		else if (shot) {
			this.shot?.picture?.close();
			this.shot = shot;
		}
		if (reel.part.problem && performance.now() > this.#retry.at) this.#tryAgain(reel);
		if (!this.playing) return;
		this.offset = clamp(reel.offset, 0, this.length);
		if (this.offset >= this.length || (reel.ended && reel.part.end >= this.length)) {
			this.offset = this.length;
			this.play(false);
		} else if (reel.ended) {
			this.offset = reel.part.end;
			this.#change();
		} else if (reel.part.end < Math.min(this.offset + aheadSeconds * this.rate, this.length)) {
			this.#ahead ??= loadReel(this.#drive, reel.part.end, this.#convert);
		}
	}

	#run() {
		this.#reel?.run(this.playing && !this.#loading ? this.rate : 0);
	}

	/** A file that began well may still be more than the browser can decode, or its server may go. @param {Reel} reel */
	#recover(reel) {
		if (reel.video?.error?.code !== MediaError.MEDIA_ERR_NETWORK) {
			if (reel.part.converted) this.offset = Math.min(reel.part.end, this.length);
			this.#convert = true;
		}
		this.#change();
	}

	/** Looks, out of sight, whether the footage or the server is back. @param {Reel} failed */
	async #tryAgain(failed) {
		const wait = Math.min(2 * this.#retry.wait, latestRetry);
		this.#retry = { at: Infinity, wait };
		const reel = await loadReel(this.#drive, this.offset, this.#convert);
		const changed = reel.part.problem !== failed.part.problem;
		this.#retry = { at: performance.now() + wait, wait: changed ? soonestRetry : wait };
		if (!changed || this.#reel !== failed || this.#loading || this.#closed || !reel.holds(this.offset)) return reel.release();
		this.#ahead?.then((ahead) => ahead.release()); // it may have failed for the same cause
		this.#ahead = Promise.resolve(reel);
		await this.#change();
		this.#move(this.offset);
	}

	/** Brings on the part that holds the playhead. One is loaded at a time, however fast the playhead is dragged. */
	async #change() {
		this.#loading = true;
		this.#run();
		let asked = this.offset;
		let reel = await this.#ahead;
		this.#ahead = undefined;
		if (!reel?.holds(this.offset)) {
			do {
				reel?.release();
				asked = this.offset;
				reel = await loadReel(this.#drive, asked, this.#convert);
			} while (this.offset !== asked && !reel.holds(this.offset) && !this.#closed);
		} else if (reel.video) asked = reel.part.start;
		if (this.#closed) return reel.release();
		this.#reel?.release();
		this.#reel = reel;
		if (reel.video) this.#stage.prepend(reel.video);
		if (this.offset !== asked || !reel.video) reel.seek(this.offset);
		this.#loading = false;
		this.#run();
	}
}
