// One item of the inbox, as a row of the list and as the pane in which it is judged.

import { playAddress } from "./address.js";
import { Clip } from "./clip.js";
import { element, fill, find, link, part, write } from "./dom.js";
import { closeUp, thumbnail } from "./incidents.js";
import { get, reasonOf } from "./server.js";
import { drafts } from "./verdicts.js";
import { dateInWords, fineClock, measures, say, severityTag, speedInWords, tubeTag } from "./words.js";

export const verdictNames = { "": "No verdict", real: "Real", false: "False", unsure: "Unsure" };

/** @param {Item} item */
const whenOf = ({ time, start }) => (time ? dateInWords(time) : `at ${fineClock(start)}`);

/** @param {Item} item */
export const itemInWords = (item) => [item.rules[0], item.vehicle, whenOf(item)].join(" · ");

/** @param {Item} item */
function pictureOf({ picture, incidents }) {
	const made = thumbnail(picture, undefined);
	const shaped = part(made, ".picture");
	const image = shaped.querySelector("img");
	image?.addEventListener("load", () => shaped.style.setProperty("--shape", String(image.naturalWidth / image.naturalHeight)));
	if (incidents[0]?.object) closeUp(shaped, incidents[0].object.box);
	return made;
}

/** @param {Item} item */
export function itemRow(item) {
	const others = item.rules.length > 1 ? element("span", "count", `+${item.rules.length - 1}`) : "";
	const text = element(
		"div",
		"text",
		element("h3", "", item.rules[0], others),
		element("p", "facts", severityTag(item), element("span", "vehicle", item.vehicle), element("span", "standing")),
		element("p", "dim", whenOf(item)),
	);
	const tick = Object.assign(element("input", ""), { type: "checkbox", ariaLabel: `Tick to hand over: ${itemInWords(item)}` });
	const row = element("li", "", link("#review", "", pictureOf(item), text), element("label", "tick", tick));
	row.dataset.item = item.id;
	return row;
}

/** The few words that say where an item stands. @param {Item} item */
export function standingOf({ id, verdict, note, gone }) {
	const draft = drafts.get(id);
	const unsaved = draft?.problem || draft?.theirs;
	return [verdict && verdictNames[verdict], note && "note", gone && "gone", unsaved && "not saved"].filter(Boolean).join(" · ");
}

/** The first of a rule's incidents stands for them all. @param {Incident[]} incidents */
function finding([incident, ...others]) {
	const { rule, object, start, end, open } = incident;
	const lasted = end - start < 0.05 ? "for an instant" : `for ${(end - start).toFixed(1)} s`;
	const facts = [object ? say(object.agent) : "own vehicle", ...measures(incident), open ? "not cleared" : lasted];
	if (others.length > 0) facts.push(`and ${others.length} more`);
	return element("p", "", element("span", "dim", `${rule}: `), object ? tubeTag(object) : "", facts.join(" · "));
}

export class ItemPane {
	root = part(document, "#item");
	note = find(this.root, "textarea", HTMLTextAreaElement);
	/** @type {Clip | undefined} */
	clip;
	/** Which stretch of footage is shown, or "". */
	#shown = "";
	#failed = false;

	/**
	 * @param {Item | undefined} item
	 * @param {string} unwritable why verdicts cannot be saved, or ""
	 */
	show(item, unwritable) {
		const { root } = this;
		root.hidden = !item;
		const stretch = item ? [item.id, item.drive, item.start, item.end, item.playable].join() : "";
		if (stretch !== this.#shown) this.#play(item, stretch);
		if (!item) return;

		root.dataset.item = item.id;
		const { position, vehicle, source } = item;
		const place = position ? [speedInWords(position.speed), `${position.lat.toFixed(5)}, ${position.lon.toFixed(5)}`] : [];
		const title = () => element("span", "rule", severityTag(item), item.rules[0]);
		fill(part(root, "h2"), [item], ({ severity, rules }) => severity + rules[0], title);
		write(part(root, ".when"), [vehicle, whenOf(item), ...place, ...(source === vehicle ? [] : [source])].join(" · "));
		const whole = find(root, ".whole", HTMLAnchorElement);
		whole.hidden = !item.playable;
		whole.href = playAddress(item.drive, item.start, item.incidents[0]?.tube);
		const gone = () =>
			element("p", "dim", "No incident is here any more, as the rules or the footage have changed. What you saved is kept.");
		if (item.gone) fill(part(root, ".findings"), ["gone"], String, gone);
		else fill(part(root, ".findings"), [...Map.groupBy(item.incidents, ({ rule }) => rule).values()], JSON.stringify, finding);

		for (const button of root.querySelectorAll("fieldset button"))
			button.ariaPressed = String(button.getAttribute("data-verdict") === item.verdict);
		find(root, "fieldset", HTMLFieldSetElement).disabled = this.note.disabled = unwritable !== "";
		if (this.note.value !== item.note) this.note.value = item.note;
		const draft = drafts.get(item.id);
		const unsaved = draft?.problem || draft?.theirs ? "Not saved" : "Saving…";
		write(part(root, ".saved"), draft ? unsaved : item.revision > 0 ? "Saved" : "");
	}

	/** Lets the next call of show try again for a clip that could not be had. */
	retry() {
		if (this.#failed) this.#shown = "";
	}

	/**
	 * @param {Item | undefined} item
	 * @param {string} stretch
	 */
	async #play(item, stretch) {
		const holder = part(this.root, ".clip");
		this.clip?.close();
		[this.clip, this.#shown, this.#failed] = [undefined, stretch, false];
		holder.replaceChildren();
		if (!item) return;
		/** @param {HTMLElement} why */
		const showStill = (why) => holder.replaceChildren(element("div", "screen", pictureOf(item), element("div", "notes", why)));
		if (!item.playable) return showStill(element("p", "", item.gone ? "Its drive is gone." : "No video of this camera is kept."));
		try {
			/** @type {Library} */
			const { drives } = await get("drives", { newest: 1, drive: item.drive });
			if (stretch !== this.#shown || this.clip) return;
			const drive = drives.find(({ id }) => id === item.drive);
			if (!drive) throw new Error("Its drive is not here.");
			this.clip = new Clip(item, drive);
			holder.replaceChildren(this.clip.root);
		} catch (error) {
			if (stretch !== this.#shown) return;
			this.#failed = true;
			showStill(element("p", "problem", `The clip could not be loaded. ${reasonOf(error)}`));
		}
	}
}
