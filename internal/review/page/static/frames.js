// A drive's frame events, fetched a few seconds at a time around the playhead.

import { get, reasonOf } from "./server.js";

const chunkSeconds = 10;
const retryMilliseconds = 2000;

/** Offsets are rounded, in events, addresses and video. Two that are this near are the same moment. */
export const slack = 0.002;

export class Frames {
	/** Why the boxes near the playhead are missing, or "". */
	problem = "";
	/** Why each chunk last failed, until it comes. @type {Map<number, string>} */
	#failures = new Map();
	/** @type {Map<number, RoadEvent[]>} */
	#chunks = new Map();
	/** @type {Map<number, Promise<void>>} */
	#requests = new Map();
	#drive;
	#onArrival;

	/**
	 * @param {string} drive
	 * @param {() => void} onArrival
	 */
	constructor(drive, onArrival) {
		this.#drive = drive;
		this.#onArrival = onArrival;
	}

	/** The drive has grown, so what was fetched near its old end is not whole. @param {number} length */
	grewFrom(length) {
		for (const chunk of this.#requests.keys()) if ((chunk + 1) * chunkSeconds > length - 1) this.#requests.delete(chunk);
	}

	/** The frames near an offset, in order, or undefined until they have come. @param {number} offset */
	near(offset) {
		const wanted = this.#fetchNear(offset);
		this.problem = wanted.map((chunk) => this.#failures.get(chunk)).find(Boolean) ?? "";
		return this.#chunks.has(wanted[1]) ? wanted.flatMap((chunk) => this.#chunks.get(chunk) ?? []) : undefined;
	}

	/**
	 * The offset of the frame before or after that of an offset. In a long gap there is none.
	 * @param {number} offset
	 * @param {number} direction -1 or 1
	 */
	async neighbour(offset, direction) {
		await Promise.all(this.#fetchNear(offset).map((chunk) => this.#requests.get(chunk)));
		const frames = this.near(offset) ?? [];
		return (direction > 0 ? frames.find((f) => f.offset > offset + slack) : frames.findLast((f) => f.offset < offset - slack))?.offset;
	}

	/** @param {number} offset */
	#fetchNear(offset) {
		const middle = Math.floor(offset / chunkSeconds);
		for (const chunk of [middle, middle + 1, middle - 1]) {
			if (chunk >= 0 && !this.#requests.has(chunk)) this.#requests.set(chunk, this.#fetch(chunk));
		}
		for (const chunk of this.#chunks.keys()) {
			if (Math.abs(chunk - middle) > 3 && this.#chunks.delete(chunk)) this.#requests.delete(chunk);
		}
		return [middle - 1, middle, middle + 1];
	}

	/** @param {number} chunk */
	async #fetch(chunk) {
		try {
			const { frames } = await get("frames", { drive: this.#drive, from: chunk * chunkSeconds, to: (chunk + 1) * chunkSeconds });
			this.#chunks.set(chunk, frames);
			this.#failures.delete(chunk);
		} catch (error) {
			this.#failures.set(chunk, `The boxes are missing. ${reasonOf(error)}`);
			setTimeout(() => this.#requests.delete(chunk), retryMilliseconds);
		}
		this.#onArrival();
	}
}

/**
 * The agents at an offset. A video has more frames than were sampled, so each box glides from one sample to the next.
 * @param {RoadEvent} frame the last at or before the offset
 * @param {RoadEvent | undefined} next
 * @param {number} offset
 * @returns {Agent[]}
 */
export function agentsBetween(frame, next, offset) {
	const share = next ? Math.max(offset - frame.offset, 0) / (next.offset - frame.offset) : 0;
	return (frame.objects ?? []).map((agent) => {
		const to = (next?.objects?.find(({ tube }) => tube === agent.tube) ?? agent).box;
		/** @param {number} side */
		const glide = (side) => agent.box[side] + share * (to[side] - agent.box[side]);
		return { ...agent, box: [glide(0), glide(1), glide(2), glide(3)] };
	});
}
