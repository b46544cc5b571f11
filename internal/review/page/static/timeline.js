// A drive's timeline. The overview has the whole drive. The lanes below it have a window of seconds or minutes, which follows the playhead.

import { playAddress } from "./address.js";
import { clamp, element, find, link, part, percent, reveal, write } from "./dom.js";
import { incidentAddress, incidentInWords } from "./incidents.js";
import { scrubs, shareOf } from "./scrub.js";
import { clock, colourOf, doing, fineClock, gapInWords, say, severityTag } from "./words.js";

/** @typedef {import("./player.js").Player} Player */
/** @typedef {{start: number, end: number}} Stretch */

const windows = [5, 10, 15, 30, 60, 120, 300];
const tickSeconds = [1, 2, 5, 10, 15, 30, 60, 120];
const tickPixels = 70;

/**
 * Puts a node where its stretch falls in a wider one.
 * @template {HTMLElement} T
 * @param {T} node
 * @param {Stretch} stretch
 * @param {Stretch} whole
 */
function place(node, stretch, whole, title = "") {
	const [start, end] = [clamp(stretch.start, whole.start, whole.end), clamp(stretch.end, whole.start, whole.end)];
	const length = whole.end - whole.start || 1;
	Object.assign(node.style, { left: percent((start - whole.start) / length), width: percent((end - start) / length) });
	if (title) node.title = title;
	return node;
}

/**
 * The marks for a strip that shows where incidents lie.
 * @param {Incident[]} incidents
 * @param {Stretch} whole
 */
export const incidentMarks = (incidents, whole) => incidents.map((it) => place(element("span", `incident ${it.severity}`), it, whole));

/**
 * Shares stretches, which are in order of start, among as few lanes as can hold them.
 * @template {Stretch} T
 * @param {T[]} stretches
 * @param {number} clearance
 */
function pack(stretches, clearance) {
	/** @type {T[][]} */
	const lanes = [];
	for (const stretch of stretches) {
		const free = lanes.find((lane) => lane[lane.length - 1].end + clearance <= stretch.start);
		if (free) free.push(stretch);
		else lanes.push([stretch]);
	}
	return lanes;
}

export class TimelineView {
	/** @type {Timeline} */
	#timeline = { incidents: [], gaps: [], blind: [], tubes: [] };
	#window = { start: 0, end: 0 };
	/** At first, few enough for labels to be read. */
	#seconds = innerWidth > 860 ? 15 : 5;
	#chosen = 0;
	#root;
	#overview;
	#ruler;
	#player;
	#drive;

	/**
	 * @param {HTMLElement} root
	 * @param {Player} player
	 * @param {string} drive
	 */
	constructor(root, player, drive) {
		this.#root = root;
		this.#player = player;
		this.#drive = drive;
		this.#overview = part(root, ".overview");
		this.#ruler = part(root, ".ruler");
		scrubs(this.#overview, player, (share) => share * player.length);
		scrubs(this.#ruler, player, (share) => this.#window.start + share * (this.#window.end - this.#window.start));
		this.#overview.addEventListener("pointermove", (move) => {
			const share = shareOf(this.#overview, move);
			write(part(root, ".hint"), clock(share * player.length));
			part(root, ".hint").style.left = percent(share);
		});
		new ResizeObserver(() => this.#drawRuler()).observe(this.#ruler);
	}

	/** @param {Timeline} timeline */
	show(timeline) {
		this.#timeline = timeline;
		const whole = { start: 0, end: this.#player.length };
		part(this.#overview, ".marks").replaceChildren(
			...[...timeline.gaps, ...timeline.blind].map((gap) => place(element("span", "gap"), gap, whole)),
			...incidentMarks(timeline.incidents, whole),
		);
		this.#overview.ariaValueMax = String(whole.end);
		this.#moveWindow(this.#window.start);
	}

	/** @param {number} direction 1 to show less time, or -1 to show more */
	zoom(direction) {
		const showing = this.#window.end - this.#window.start;
		const wider = showing < this.#player.length ? windows.find((seconds) => seconds > showing + 0.01) : undefined;
		this.#seconds = (direction > 0 ? windows.findLast((seconds) => seconds < showing - 0.01) : wider) ?? this.#seconds;
		this.#moveWindow(this.#player.offset - this.#seconds / 2);
	}

	/** @param {number} chosen a tube to set apart, or 0 */
	follow(chosen) {
		const { offset, length } = this.#player;
		const jumped = chosen !== this.#chosen && this.#player.playing;
		if (jumped || offset < this.#window.start || offset > this.#window.end) this.#moveWindow(offset - this.#seconds / 5);
		const { start, end } = this.#window;
		part(this.#overview, ".playhead").style.left = percent(offset / (length || 1));
		part(this.#root, ".detail .playhead").style.left = percent((offset - start) / (end - start || 1));
		this.#overview.ariaValueNow = offset.toFixed(1);
		this.#overview.ariaValueText = fineClock(offset);
		if (chosen === this.#chosen) return;
		this.#chosen = chosen;
		for (const bar of this.#root.querySelectorAll("[data-tube]")) bar.classList.toggle("chosen", bar.matches(`[data-tube="${chosen}"]`));
		this.#revealChosen();
	}

	#revealChosen() {
		const lane = this.#root.querySelector(".chosen")?.parentElement;
		if (lane) reveal(lane, part(this.#root, ".lanes"));
	}

	/** @param {number} from */
	#moveWindow(from) {
		const { length } = this.#player;
		const start = clamp(from, 0, length - this.#seconds);
		this.#window = { start, end: start + this.#seconds >= length - 1e-6 ? length : start + this.#seconds };
		place(part(this.#overview, ".window"), this.#window, { start: 0, end: length }).hidden = this.#seconds >= length;
		find(this.#root, ".zoom-in", HTMLButtonElement).disabled = Math.min(this.#seconds, length) <= windows[0];
		find(this.#root, ".zoom-out", HTMLButtonElement).disabled = this.#seconds >= Math.min(length, windows[windows.length - 1]);
		this.#drawRuler();
		this.#drawLanes();
		this.#revealChosen();
	}

	#drawRuler() {
		const { start, end } = this.#window;
		const step = tickSeconds.find((seconds) => (seconds / (end - start)) * this.#ruler.clientWidth >= tickPixels) ?? 120;
		const ticks = [];
		for (let at = Math.ceil(start / step) * step; at < end - step / 2; at += step) {
			ticks.push(place(element("span", "", clock(at)), { start: at, end: at + step }, this.#window));
		}
		this.#ruler.replaceChildren(...ticks);
	}

	#drawLanes() {
		const window = this.#window;
		/** @param {Stretch} stretch */
		const inWindow = ({ start, end }) => start <= window.end && end >= window.start;
		const clearance = (window.end - window.start) / 200;
		const { incidents, gaps, blind, tubes } = this.#timeline;
		/** @param {Incident} it */
		const incidentBar = (it) => link(incidentAddress(it), `bar incident ${it.severity}`, element("span", "", severityTag(it), it.rule));
		const incidentLanes = pack(incidents.filter(inWindow), clearance).map((lane) =>
			lane.map((it) => place(incidentBar(it), it, window, incidentInWords(it))),
		);
		// People come first, since parked cars would push them out of sight.
		const people = Map.groupBy(tubes.filter(inWindow), ({ agent }) => ["Ped", "Cyc", "Mobike"].includes(agent));
		const tubeLanes = [true, false].flatMap((kind) => pack(people.get(kind) ?? [], clearance)).map((lane) => lane.map((t) => this.#bar(t)));
		const lanes = [...incidentLanes, ...tubeLanes].map((bars) => element("div", "lane", ...bars));
		part(this.#root, ".lanes").replaceChildren(...(lanes.length > 0 ? lanes : [element("p", "dim", "No tubes in this stretch")]));
		part(this.#root, ".gaps").replaceChildren(
			...gaps.filter(inWindow).map((gap) => place(element("span", "gap", "Gap"), gap, window, gapInWords(gap))),
			...blind.filter(inWindow).map((spell) => place(element("span", "gap", "Blind"), spell, window, gapInWords(spell))),
		);
	}

	/** A tube, with a piece for each set of labels that it had. @param {Timeline["tubes"][number]} tube */
	#bar(tube) {
		const visible = { start: Math.max(tube.start, this.#window.start), end: Math.min(tube.end, this.#window.end) };
		const name = `#${tube.tube} ${say(tube.agent)}`;
		const spans = tube.spans.map((span, i) => ({ ...span, end: tube.spans[i + 1]?.start ?? tube.end }));
		const pieces = spans
			.filter(({ start, end }) => start <= visible.end && end >= visible.start)
			.map((span, i) => {
				const said = [name, doing(span)].filter(Boolean).join(", ");
				const piece = link(
					playAddress(this.#drive, span.start, tube.tube),
					"",
					element("span", "", `${i === 0 ? `#${tube.tube} ` : ""}${doing(span) || say(tube.agent)}`),
				);
				piece.tabIndex = -1; // the list of events has the same, for a keyboard
				return place(piece, span, visible, `${said}: ${fineClock(span.start)} to ${fineClock(span.end)}`);
			});
		const bar = place(element("div", tube.tube === this.#chosen ? "bar chosen" : "bar", ...pieces), visible, this.#window);
		bar.dataset.tube = String(tube.tube);
		bar.style.setProperty("--colour", colourOf(tube.agent));
		return bar;
	}
}
