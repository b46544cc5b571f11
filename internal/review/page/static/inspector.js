// The agents in view, as buttons, and the explanation of the one that is chosen.

import { element, fill, part, write } from "./dom.js";
import { explanation } from "./explain.js";
import { inWords, measures, say, tubeTag } from "./words.js";

export class Inspector {
	/** The chosen tube, or 0. */
	tube = 0;
	/** @type {Agent[]} */
	#inView = [];
	/** Those in view, and any that has left while it is chosen or has the focus. @type {Agent[]} */
	#listed = [];
	/** @type {number | null} */
	#threshold = null;
	#list;
	#panel;
	#nobody;
	#onChoose;

	/**
	 * @param {HTMLElement} root holds .seen, .nobody and .inspector
	 * @param {() => void} onChoose
	 */
	constructor(root, onChoose) {
		this.#list = part(root, ".seen");
		this.#panel = part(root, ".inspector");
		this.#nobody = part(root, ".nobody");
		this.#onChoose = onChoose;
	}

	/** @param {number} tube */
	choose(tube) {
		if (tube === this.tube) return;
		this.tube = tube;
		this.#render();
		this.#onChoose();
	}

	/**
	 * @param {Agent[] | undefined} agents undefined if the frame is not known
	 * @param {number | null} threshold
	 */
	show(agents, threshold) {
		this.#inView = agents ?? [];
		this.#threshold = threshold;
		write(this.#nobody, agents?.length === 0 ? "No one in view" : "");
		this.#render();
	}

	#render() {
		const focused = Number(this.#list.querySelector(":focus")?.getAttribute("data-tube"));
		const held = this.#listed.filter(({ tube }) => [this.tube, focused].includes(tube) && !this.#inView.some((a) => a.tube === tube));
		this.#listed = [...this.#inView, ...held].sort((a, b) => a.tube - b.tube);
		fill(
			this.#list,
			this.#listed,
			({ tube }) => String(tube),
			(agent) => this.#chip(agent),
		);
		for (const agent of this.#listed) {
			const chip = part(this.#list, `[data-tube="${agent.tube}"]`);
			chip.ariaPressed = String(agent.tube === this.tube);
			write(part(chip, ".labels"), held.includes(agent) ? say(agent.agent) : inWords(agent));
			write(part(chip, ".mark"), held.includes(agent) ? "out of view" : agent.flipped.length > 0 ? "corrected" : "");
		}

		const chosen = this.#listed.find(({ tube }) => tube === this.tube);
		this.#panel.hidden = !chosen;
		if (!chosen) return;
		const gone = held.includes(chosen);
		const facts = gone ? [say(chosen.agent), "out of view"] : [inWords(chosen), ...measures(chosen)];
		this.#panel.replaceChildren(
			element("p", "", tubeTag(chosen), facts.join(" · ")),
			gone ? element("p", "dim", "It has no box in this frame, so it has no scores.") : explanation(chosen, this.#threshold),
		);
	}

	/** @param {Agent} agent */
	#chip(agent) {
		const chip = element("button", "chip", tubeTag(agent), element("span", "labels"), element("span", "mark"));
		chip.dataset.tube = String(agent.tube);
		const toggle = () => this.choose(agent.tube === this.tube ? 0 : agent.tube);
		// A chip may move between a press and its release, and then no click comes. A finger may only mean to scroll.
		let pressed = false;
		chip.onpointerdown = (press) => {
			pressed = press.pointerType === "mouse";
			if (pressed) toggle();
		};
		chip.onclick = (click) => (click.detail === 0 || !pressed) && toggle();
		return chip;
	}
}
