// The buttons, tabs and keys of a drive's page.

import { addressedMoment, isPlaying, momentAddress } from "./address.js";
import { find, part, write } from "./dom.js";
import { incidentAddress } from "./incidents.js";
import { toggleBoxes, toggleFullScreen } from "./viewing.js";
import { fineClock, say, timeInWords } from "./words.js";

/** @typedef {import("./drive.js").DriveView} DriveView */

/** An incident that begins within this many seconds of another's end is not passed over, even if it has been played. */
const closeBehind = 10;

/** It is the same when the timeline is fetched again. @param {Incident} incident */
const keyOf = ({ rule, tube, start }) => [rule, tube, start].join();

export class Controls {
	#listening = new AbortController();
	/** Steps wait for their frames, and each begins where the last one ended. */
	#stepping = Promise.resolve();
	/** The key of the incident that was last skipped to, as two can have one address. */
	#skippedTo = "";
	#view;

	/** @param {DriveView} view */
	constructor(view) {
		this.#view = view;
		const { root, player, lanes, inspector } = view;
		/** @type {Record<string, (press: {shiftKey: boolean}) => void>} */
		const actions = {
			" ": () => player.play(!player.playing),
			",": () => this.#step(-1),
			".": () => this.#step(1),
			ArrowLeft: ({ shiftKey }) => player.seek(player.offset - (shiftKey ? 10 : 1)),
			ArrowRight: ({ shiftKey }) => player.seek(player.offset + (shiftKey ? 10 : 1)),
			Home: () => player.seek(0),
			End: () => player.seek(player.length),
			p: () => this.#skip(-1),
			n: () => this.#skip(1),
			"+": () => lanes.zoom(1),
			"=": () => lanes.zoom(1),
			"-": () => lanes.zoom(-1),
			b: toggleBoxes,
			v: () => toggleFullScreen(part(root, ".screen")),
			Escape: () => inspector.choose(0),
			"?": () => part(root, "#keys").togglePopover(),
		};
		for (const button of root.querySelectorAll("button")) {
			const { key } = button.dataset;
			if (key) button.onclick = actions[key];
			if (button.role === "tab") button.onclick = () => this.openTab(button.id);
		}
		const rate = find(root, ".rate", HTMLSelectElement);
		rate.oninput = () => player.setRate(Number(rate.value));

		/** @param {KeyboardEvent} press */
		const onKey = (press) => {
			const action = actions[press.key];
			const target = press.target instanceof Element ? press.target : root;
			// Space is the player's, whatever was last pressed. Enter presses a button.
			const taken = target.matches(press.key === " " ? "input, textarea, dialog *" : "input, textarea, select, dialog *");
			if (!action || press.ctrlKey || press.metaKey || press.altKey || (taken && press.key !== "Escape")) return;
			if (press.key !== "Escape") press.preventDefault();
			action(press);
		};
		addEventListener("keydown", onKey, { signal: this.#listening.signal });
	}

	close() {
		this.#listening.abort();
	}

	/** @param {string} id */
	openTab(id) {
		for (const tab of this.#view.root.querySelectorAll("[role=tab]")) {
			tab.ariaSelected = String(tab.id === id);
			part(this.#view.root, `#${tab.getAttribute("aria-controls")}`).hidden = tab.id !== id;
		}
	}

	/** @param {RoadEvent | undefined} frame */
	show(frame) {
		const { root, player, drive } = this.#view;
		part(root, ".play").ariaLabel = player.playing ? "Pause" : "Play";
		write(part(root, ".offset"), `${fineClock(player.offset)} / ${fineClock(player.length)}`);
		const time = frame?.time ?? (drive.time && drive.time + player.offset * 1e6);
		const facts = [time && timeInWords(time), frame && `frame ${frame.frame}`, frame?.ego && `own vehicle ${say(frame.ego.action)}`];
		write(part(root, ".moment"), facts.filter(Boolean).join(" · "));
		find(root, "[data-key=p]", HTMLButtonElement).disabled = !this.#neighbour(-1);
		find(root, "[data-key=n]", HTMLButtonElement).disabled = !this.#neighbour(1);
	}

	/** @param {number} direction */
	#step(direction) {
		const { player, frames } = this.#view;
		player.play(false);
		this.#stepping = this.#stepping.then(async () => {
			player.seek((await frames.neighbour(player.offset, direction)) ?? player.offset + direction);
		});
	}

	/** The incident that was gone to, even if it has been played past, until the playhead is put elsewhere. */
	#current() {
		const { timeline, player, inspector, moment } = this.#view;
		const address = moment && momentAddress(moment);
		const addressed = timeline.incidents.filter((it) => isPlaying(it, player.sought) && incidentAddress(it) === address);
		return (
			addressed.find((it) => keyOf(it) === this.#skippedTo) ??
			addressed[0] ??
			timeline.incidents.find((it) => it.tube === inspector.tube && isPlaying(it, player.offset))
		);
	}

	/** The incident before or after the current one, or else the playhead. @param {number} direction */
	#neighbour(direction) {
		const { incidents } = this.#view.timeline;
		const { offset } = this.#view.player;
		const current = this.#current();
		const lastBegun = incidents.findLast(({ start }) => start < offset);
		if (!current) return direction > 0 ? incidents.find(({ start }) => start >= offset) : lastBegun;
		const index = incidents.indexOf(current);
		if (direction < 0) return offset > current.end + closeBehind ? lastBegun : incidents[index - 1];
		return incidents.slice(index + 1).find(({ start, end }) => start <= current.end + closeBehind || end >= offset);
	}

	/** Back leaves the drive, however many incidents were skipped through. @param {number} direction */
	#skip(direction) {
		const incident = this.#neighbour(direction);
		if (!incident) return;
		this.#skippedTo = keyOf(incident);
		history.replaceState(history.state, "", incidentAddress(incident));
		const moment = addressedMoment();
		if (moment) this.#view.go(moment);
	}
}
