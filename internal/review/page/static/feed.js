// A list of events, and its filters. The server searches, so every event that it holds can be reached.

import { playAddress } from "./address.js";
import { element, fill, find, fromTemplate, link, part, write } from "./dom.js";
import { explanation } from "./explain.js";
import { get, reasonOf, sleep } from "./server.js";
import { clock, count, eventInWords, fineClock, severityTag, timeInWords, tubeTag } from "./words.js";

export class Feed {
	/** @type {Entry[]} */
	#entries = [];
	/** @type {Drive[]} */
	#drives = [];
	#next = "";
	#from = 0;
	/** What to fetch when the list is next in sight: its first page, the following one, or nothing. @type {"first" | "following" | ""} */
	#due = "first";
	#paged = false;
	#fetching = false;
	#visible = false;
	#root = fromTemplate("feed");
	#search = find(this.#root, ".search", HTMLInputElement);
	#source = find(this.#root, ".source", HTMLSelectElement);
	#kind = find(this.#root, ".kind", HTMLSelectElement);
	#drive;

	/**
	 * @param {HTMLElement} parent
	 * @param {string} drive its events, oldest first; or "" for everyone's, newest first
	 * @param {() => number} [playhead] the offset that is being shown
	 */
	constructor(parent, drive, playhead) {
		this.#drive = drive;
		parent.append(this.#root);
		const filters = find(this.#root, "form", HTMLFormElement);
		filters.oninput = () => this.restart();
		filters.onsubmit = (submission) => submission.preventDefault();
		part(this.#root, ".more").onclick = () => this.#want("following");
		part(this.#root, ".newer").onclick = () => this.restart();
		this.#source.hidden = Boolean(drive);
		const here = part(this.#root, ".here");
		here.hidden = !playhead;
		here.onclick = () => {
			this.#from = this.#from ? 0 : Math.floor(playhead?.() ?? 0);
			here.ariaPressed = String(this.#from > 0);
			here.textContent = this.#from ? `From ${clock(this.#from)}` : "From here on";
			this.restart();
		};
		new ResizeObserver(() => {
			this.#visible = this.#root.clientWidth > 0;
			this.#fetch();
		}).observe(this.#root);
	}

	/** @param {string[]} names */
	offerSources(names) {
		const chosen = this.#source.value;
		fill(find(this.#source, "optgroup", HTMLOptGroupElement), names, String, (name) => new Option(name, name));
		if (this.#source.value !== chosen) this.restart();
	}

	/** @param {Drive[]} drives */
	know(drives) {
		this.#drives = drives;
		this.#render();
	}

	restart() {
		this.#paged = false;
		part(this.#root, ".newer").hidden = true;
		this.#want("first");
	}

	/** There are new events. Someone who has read past the first page keeps their place. */
	refresh() {
		if (this.#paged) part(this.#root, ".newer").hidden = false;
		else this.#want("first");
	}

	/** @param {"first" | "following"} page */
	#want(page) {
		this.#paged ||= page === "following";
		this.#due = page;
		this.#fetch();
	}

	async #fetch() {
		if (this.#fetching) return;
		this.#fetching = true;
		while (this.#due && this.#visible) {
			const following = this.#due === "following" && this.#next !== "";
			this.#due = "";
			try {
				/** @type {Found} */
				const found = await get("events", {
					drive: this.#drive,
					source: this.#source.value,
					kind: this.#kind.value,
					q: this.#search.value,
					zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
					from: this.#from || "",
					order: this.#drive ? "" : "newest",
					next: following ? this.#next : "",
				});
				this.#entries = following ? [...this.#entries, ...found.entries] : found.entries;
				this.#next = found.next;
				this.#render();
				this.#tally(found.total);
			} catch (error) {
				write(part(this.#root, ".tally"), `The list is out of date. ${reasonOf(error)}`);
				this.#due ||= following ? "following" : "first";
				await sleep(1500);
			}
			await sleep(250);
		}
		this.#fetching = false;
	}

	/** @param {number} total */
	#tally(total) {
		const filtered = this.#source.value || this.#kind.value || this.#search.value || this.#from;
		const none = filtered ? "No event matches." : "No events yet.";
		write(part(this.#root, ".tally"), total > 0 ? count(total, "event") : none);
		write(part(this.#root, ".more"), this.#next ? `Show more (${(total - this.#entries.length).toLocaleString()} left)` : "");
	}

	#render() {
		const rows = this.#entries.map((entry) => {
			const drive = this.#drives.find(({ id }) => id === entry.drive);
			const rerun = this.#drives.some((other) => other.source === entry.event.source && other.run !== entry.event.run);
			const origin = this.#drive ? [] : [entry.event.source, ...(rerun ? [`run ${entry.event.run}`] : [])];
			return { entry, origin, playable: drive?.playable ?? false };
		});
		fill(part(this.#root, "ol"), rows, ({ entry, origin, playable }) => [entry.drive, entry.event.seq, origin, playable].join(), row);
	}
}

/** @param {{entry: Entry, origin: string[], playable: boolean}} listed */
function row({ entry: { event, drive, threshold }, origin, playable }) {
	const { object } = event;
	const lines = [
		element("p", "", severityTag(event), object ? tubeTag(object) : "", eventInWords(event)),
		element(
			"p",
			"dim",
			[...origin, ...(event.time ? [timeInWords(event.time)] : []), fineClock(event.offset), `frame ${event.frame}`].join(" · "),
		),
	];
	const body = playable ? link(playAddress(drive, event.offset, object?.tube), "row", ...lines) : element("div", "row", ...lines);
	const node = element("li", ["violation", "alert"].includes(event.type) ? "violation" : "", body);
	if (object?.flipped.length) node.append(element("details", "", element("summary", "", "corrected"), explanation(object, threshold)));
	return node;
}
