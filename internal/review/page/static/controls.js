// The buttons, tabs and keys of a drive's page.

import { isPlaying } from "./address.js";
import { find, part, write } from "./dom.js";
import { incidentAddress } from "./incidents.js";
import { fineClock, say, timeInWords } from "./words.js";

/** @typedef {import("./drive.js").DriveView} DriveView */

export class Controls {
	#listening = new AbortController();
	/** Steps wait for their frames, and each begins where the last one ended. */
	#stepping = Promise.resolve();
	/** One tube can be in two incidents at once. @type {Incident | undefined} */
	#skippedTo;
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
			const taken = target.matches(press.key === " " ? "input, select, button, summary" : "input, select");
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

	/** The incident before or after the playhead. The one that was last gone to is passed over while it plays. @param {number} direction */
	#neighbour(direction) {
		const { timeline, player, inspector } = this.#view;
		const { incidents } = timeline;
		const { offset } = player;
		/** @param {Incident} incident */
		const playing = (incident) => (incident.tube ?? 0) === inspector.tube && isPlaying(incident, offset);
		const current = incidents.find((it) => it === this.#skippedTo && playing(it)) ?? incidents.find(playing);
		if (current) return incidents[incidents.indexOf(current) + direction];
		return direction > 0 ? incidents.find(({ start }) => start >= offset) : incidents.findLast(({ start }) => start < offset);
	}

	/** @param {number} direction */
	#skip(direction) {
		const incident = this.#neighbour(direction);
		if (!incident) return;
		this.#skippedTo = incident;
		location.hash = incidentAddress(incident);
	}
}
