// One part of a drive, loaded and ready to play: a video, or only a clock where there is no footage.

import { element } from "./dom.js";
import { slack } from "./frames.js";
import { get, reasonOf } from "./server.js";

/** @typedef {{picture: VideoFrame | null, offset: number}} Shot */

const codecs = {
	h264: 'video/mp4; codecs="avc1.640028"',
	hevc: 'video/mp4; codecs="hvc1.1.6.L120.90"',
	vp8: 'video/webm; codecs="vp8"',
	vp9: 'video/webm; codecs="vp9"',
	av1: 'video/mp4; codecs="av01.0.08M.08"',
};
const plays = () => Object.entries(codecs).flatMap(([name, type]) => (element("video", "").canPlayType(type) ? name : []));

/** A part that could not be had is asked for again after this many seconds of the drive. */
const retrySeconds = 5;

/**
 * @param {string} drive
 * @param {number} offset
 * @param {boolean} convert whether the browser has already failed on the file itself
 * @returns {Promise<Reel>}
 */
export async function loadReel(drive, offset, convert) {
	/** @param {string} problem */
	const blank = (problem) =>
		new Reel({ start: offset, end: offset + retrySeconds, url: "", at: 0, converted: false, problem, last: false });
	try {
		/** @type {Part} */
		const part = await get("part", { drive, offset, plays: plays().join(), convert: convert ? 1 : "" });
		const reel = new Reel(part);
		if (await reel.load(offset)) return reel;
		reel.release();
		if (!part.converted && !convert) return await loadReel(drive, offset, true);
		const response = await fetch(part.url).catch(() => null);
		if (!response) return blank("roadstream is out of reach.");
		return blank(response.ok ? "This browser cannot play the video, even when it is converted." : await response.text());
	} catch (error) {
		return blank(reasonOf(error));
	}
}

export class Reel {
	/** Without a video: the offset at some instant, and how fast it has moved since. */
	#clock = { offset: 0, at: 0, rate: 0 };

	/** @param {Part} part */
	constructor(part) {
		this.part = part;
		this.video = part.url ? Object.assign(element("video", ""), { muted: true, playsInline: true, preload: "auto" }) : null;
	}

	/** Reports whether there is a picture. A browser that lacks the codec may accept a file for its sound alone. @param {number} offset */
	async load(offset) {
		const { video } = this;
		if (!video) return true;
		/** @param {string} name */
		const until = (name) =>
			new Promise((done) => {
				for (const outcome of [name, "error"]) video.addEventListener(outcome, done, { once: true });
			});
		video.src = this.part.url;
		await until("loadedmetadata");
		if (video.error || video.videoWidth === 0) return false;
		this.seek(offset);
		await until("seeked");
		return !video.error;
	}

	release() {
		this.video?.remove();
		this.video?.removeAttribute("src");
		this.video?.load();
	}

	/** @param {number} offset */
	holds(offset) {
		return this.part.start <= offset + slack / 2 && (offset + slack / 2 < this.part.end || this.part.last);
	}

	/** @param {number} offset */
	seek(offset) {
		this.#clock = { ...this.#clock, offset, at: performance.now() };
		// A time that is rounded down would show the frame before.
		if (this.video) this.video.currentTime = this.part.at + Math.max(offset - this.part.start, 0) + slack / 2;
	}

	/** @param {number} rate 0 to pause */
	run(rate) {
		this.#clock = { offset: this.offset, at: performance.now(), rate };
		if (!this.video) return;
		if (rate === 0 || this.video.ended) return this.video.pause();
		this.video.playbackRate = rate;
		this.video.play().catch(() => {}); // it was paused again before it began
	}

	get offset() {
		if (this.video) return this.part.start + this.video.currentTime - this.part.at;
		return this.#clock.offset + (this.#clock.rate * (performance.now() - this.#clock.at)) / 1000;
	}

	/**
	 * The picture that is due, with its own offset, or nothing during a seek. The caller closes it.
	 * @returns {Shot | undefined}
	 */
	capture() {
		const { video } = this;
		if (!video) return { picture: null, offset: this.offset };
		if (video.seeking || video.readyState < video.HAVE_CURRENT_DATA) return undefined;
		const picture = new VideoFrame(video);
		const offset = this.part.start + Math.max(picture.timestamp / 1e6 - this.part.at, 0);
		if (this.holds(offset)) return { picture, offset };
		picture.close();
		return undefined;
	}

	get ended() {
		return this.offset >= this.part.end || Boolean(this.video?.ended);
	}
}
