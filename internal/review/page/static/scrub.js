// Dragging along a stretch of time, by mouse or by finger.

import { clamp } from "./dom.js";

/** @typedef {import("./player.js").Player} Player */

/**
 * How far across a track the pointer is, from 0 to 1.
 * @param {HTMLElement} track
 * @param {MouseEvent} pointer
 */
export function shareOf(track, { clientX }) {
	const { left, width } = track.getBoundingClientRect();
	return clamp((clientX - left) / width, 0, 1);
}

/**
 * Makes a track move the playhead. The video waits during a drag, and then goes on as it was.
 * @param {HTMLElement} track
 * @param {Player} player
 * @param {(share: number) => number} offsetAt
 */
export function scrubs(track, player, offsetAt) {
	track.addEventListener("pointerdown", (press) => {
		if (press.button !== 0) return;
		const wasPlaying = player.playing;
		player.play(false);
		track.setPointerCapture(press.pointerId);
		track.onpointermove = (move) => player.seek(offsetAt(shareOf(track, move)));
		track.onpointermove(press);
		track.onlostpointercapture = () => {
			track.onpointermove = null;
			player.play(wasPlaying && player.offset < player.length);
		};
	});
}
