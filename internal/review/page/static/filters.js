// A view's filters. The address holds what is chosen, and the form only shows it.

import { addressedChoices, amendAddress } from "./address.js";
import { fill, find } from "./dom.js";
import { get } from "./server.js";

const periods = { "": "Any day", today: "Today", yesterday: "Yesterday", week: "Last 7 days", month: "Last 30 days", one: "One day…" };
/** A period's first day, and the day after its last, counted from today. @type {Record<string, [number, number]>} */
const spans = { today: [0, 1], yesterday: [-1, 0], week: [-6, 1], month: [-29, 1] };

/** @param {string} day */
const isDate = (day) => /^\d{4}-\d\d-\d\d$/.test(day);

/**
 * The times between which a period lies, in the browser's zone, which is the one that the page shows.
 * @param {string} day a period's name, or a date
 * @returns {{since?: number, until?: number}}
 */
export function timesOf(day = "") {
	if (!isDate(day) && !Object.hasOwn(spans, day)) return {};
	const base = isDate(day) ? new Date(`${day}T12:00`) : new Date();
	const [since, until] = (spans[day] ?? [0, 1]).map((days) => +new Date(base.getFullYear(), base.getMonth(), base.getDate() + days) * 1000);
	return { since, until };
}

/** What there is to choose from. It is asked for at most once in this many milliseconds, since it sums up the whole archive. */
const namesLast = 10000;

export class Filters {
	/** @type {Record<string, string[]>} */
	#names = { vehicle: [], rule: [] };
	#namedAt = -Infinity;
	#form;
	#date;

	/**
	 * @param {HTMLElement} root holds .filters
	 * @param {string} view
	 * @param {() => void} onChange
	 */
	constructor(root, view, onChange) {
		this.#form = find(root, ".filters", HTMLFormElement);
		this.#date = this.#form.querySelector("input");
		let byPointer = false;
		for (const type of ["pointerdown", "keydown"]) {
			this.#form.addEventListener(type, () => {
				byPointer = type === "pointerdown";
			});
		}
		this.#form.onsubmit = (submit) => submit.preventDefault();
		this.#form.onchange = ({ target }) => {
			if (target instanceof HTMLSelectElement) {
				const today = new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString().slice(0, 10);
				const value = target.name === "day" && target.value === "one" ? today : target.value;
				amendAddress(view, { [target.name]: value, item: "" });
				if (byPointer) target.blur(); // or the next key would choose another option
			} else if (this.#date?.value) amendAddress(view, { day: this.#date.value, item: "" });
			onChange();
		};
	}

	show() {
		const chosen = addressedChoices();
		const date = isDate(chosen.day ?? "") ? chosen.day : "";
		for (const select of this.#form.querySelectorAll("select")) {
			const { name } = select;
			const value = name === "day" && date ? "one" : (chosen[name] ?? "");
			if (name === "day") offer(select, Object.entries(periods));
			if (name in this.#names) {
				const names = [...new Set([...this.#names[name], value])].filter(Boolean);
				offer(select, [["", `All ${name}s`], ...names.map((name) => [name, name])]);
			}
			if (select.value !== value) select.value = value;
			select.classList.toggle("set", value !== "");
		}
		if (!this.#date) return;
		this.#date.hidden = !date;
		if (this.#date !== document.activeElement) this.#date.value = date;
	}

	/** Fetches the names of the vehicles and the rules. If it fails, the next call tries again. */
	async offerNames() {
		if (performance.now() - this.#namedAt < namesLast) return;
		/** @type {Fleet | undefined} */
		const fleet = await get("fleet").catch(console.warn);
		if (!fleet) return;
		this.#namedAt = performance.now();
		this.#names = { vehicle: fleet.vehicles.map(({ name }) => name), rule: fleet.rules.map(({ name }) => name) };
		this.show();
	}
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[][]} options each a value and its label
 */
const offer = (select, options) => fill(select, options, String, ([value, label]) => new Option(label, value));
