// The inbox: a list of items, and the chosen one, which one key judges.

import "./unsaved.js";
import { addressedChoices, addressedMoment, amendAddress, viewAddress } from "./address.js";
import { element, fill, find, link, part, reveal, write } from "./dom.js";
import { coverageOf } from "./done.js";
import { Filters } from "./filters.js";
import { offerHandover, ticked, toggleTick } from "./handover.js";
import { ItemPane, itemInWords, itemRow, standingOf, verdictNames } from "./item.js";
import { mostSorted, Queue } from "./queue.js";
import { reasonOf } from "./server.js";
import { current, decide, drafts, saving } from "./verdicts.js";
import { toggleBoxes } from "./viewing.js";

/** The next page is fetched when the chosen item is this near the end of the list. */
const lookAhead = 15;

const root = part(document, "#review-view");
const rows = part(root, "#queue ol");
const pane = new ItemPane();
const filters = new Filters(root, "review", update);

let queue = new Queue({});
/** The address of the queue's filters, once it has loaded. */
let listed = "";
let relisting = false;
let chosenId = "";
let visible = false;
let unwritable = "";
let problem = "";
/** The number of the latest update, which alone may finish. */
let updates = 0;
/** @type {Awaited<ReturnType<typeof coverageOf>> | undefined} */
let coverage;
/** The verdicts that were given here, each with the item as it was before. @type {{item: Item, verdict: Verdict}[]} */
const given = [];

function chosen() {
	const item = queue.find(chosenId);
	return item && current(item);
}

/** @param {Library} library */
export function showInbox(library) {
	[visible, unwritable] = [true, library.writable];
	pane.retry();
	return update();
}

export function leaveInbox() {
	visible = false;
	updates++;
	pane.show(undefined, "");
}

/** Follows the address, and learns what has changed on the server. */
async function update() {
	const turn = ++updates;
	const superseded = () => turn !== updates;
	const { item: named = "", ...choices } = addressedMoment() ? {} : addressedChoices();
	filters.show();
	try {
		if (relisting || viewAddress("review", choices) !== listed) await list(choices, named, superseded);
		else if (named && named !== chosenId) {
			const item = await queue.seek(named);
			if (!superseded()) choose(item ?? chosen());
		} else await catchUp(named, superseded);
		if (superseded()) return;
		if (named && !queue.find(named)) report("The address named an item that is not here.");
		problem = "";
		filters.offerNames();
	} catch (error) {
		problem = `${listed ? "The list may be out of date" : "The items could not be listed"}. ${reasonOf(error)}`;
	}
	render();
}

/**
 * @param {Record<string, string>} choices
 * @param {string} named the item in the address
 * @param {() => boolean} superseded
 */
async function list(choices, named, superseded) {
	const address = viewAddress("review", choices);
	if (address !== listed) {
		[queue, listed, chosenId] = [new Queue(choices), "", ""]; // no key may judge an item of the old filters
		render();
	}
	const fresh = new Queue(choices);
	await fresh.loadMore();
	if (named) await fresh.seek(named);
	if (superseded()) return;
	const kept = chosen();
	if (kept && !fresh.find(kept.id)) fresh.items.unshift(kept);
	[queue, listed, relisting, coverage] = [fresh, address, false, undefined];
	choose(kept ?? queue.find(named) ?? queue.items.find((item) => queue.wants(item)));
}

/**
 * @param {string} named the item in the address
 * @param {() => boolean} superseded
 */
async function catchUp(named, superseded) {
	if (chosenId && (pane.root.hidden || !named)) choose(chosen());
	await queue.refresh();
	if (queue.left.has(chosenId)) await queue.renew(chosenId);
	if (chosenId || superseded()) return;
	await (queue.arrived > 0 ? relist() : advance());
}

/** @returns {Promise<void>} */
function relist() {
	relisting = true;
	return update();
}

/** @param {string} text */
const report = (text) => write(part(root, "#last [role=status]"), text);

/** @param {Item | undefined} item */
function choose(item) {
	const focused = rows.contains(document.activeElement);
	chosenId = item?.id ?? "";
	if (!visible) return;
	if (!addressedMoment()) amendAddress("review", { item: chosenId });
	render();
	if (!item) return void sumUp();
	const place = queue.items.findIndex(({ id }) => id === item.id);
	const row = rows.children[place];
	if (row instanceof HTMLElement) reveal(row, part(root, "#queue .scroll"));
	if (focused) part(row, "a").focus({ preventScroll: true });
	if (queue.items.length - place < lookAhead) loadMore();
}

async function loadMore() {
	if (!queue.more || !listed) return;
	await queue.loadMore().catch((error) => {
		problem = `More items could not be listed. ${reasonOf(error)}`;
	});
	render();
}

async function sumUp() {
	const asked = listed;
	const answer = await coverageOf(addressedChoices());
	if (asked === listed) coverage = answer;
	render();
}

/** Goes on to the next item that is wanted. Those without a verdict that were passed over come round again. */
async function advance() {
	const place = queue.items.findIndex(({ id }) => id === chosenId);
	const comesRound = !addressedChoices().verdict;
	const next = () =>
		queue.items.find((item, i) => i > place && (place >= 0 || comesRound) && queue.wants(item)) ??
		(comesRound && !queue.more ? queue.items.find((item) => queue.wants(item)) : undefined);
	if (!next() && queue.more) {
		choose(undefined);
		await loadMore();
		if (chosenId) return;
	}
	choose(next());
}

/** @param {Verdict} verdict */
function judge(verdict) {
	const item = chosen();
	if (!item || unwritable) return;
	given.push({ item, verdict });
	decide(item, { verdict });
	report(`${verdictNames[verdict]}: ${itemInWords(item)}`);
	advance();
}

function undo() {
	const last = given.pop();
	if (!last) return;
	const { item, verdict } = last;
	if (!queue.find(item.id)) queue.items.unshift(item);
	const latest = current(queue.find(item.id) ?? item);
	const stands = latest.verdict === verdict;
	if (stands) decide(latest, { verdict: item.verdict });
	report(`${stands ? "Undone" : "Not undone, as it was judged again"}: ${itemInWords(item)}`);
	choose(item);
}

/** @param {number} direction -1 or 1 */
function move(direction) {
	const place = queue.items.findIndex(({ id }) => id === chosenId);
	const item = place < 0 ? queue.items.at(direction > 0 ? 0 : -1) : queue.items[place + direction];
	if (item) choose(item);
}

/** @param {Item | undefined} item */
function tick(item) {
	if (item) toggleTick(item);
	render();
}

function render() {
	if (!visible) return;
	const { item: _, ...choices } = addressedChoices();
	const item = chosen();
	pane.show(item, unwritable);
	renderRows(choices);
	renderDone(item || !listed || queue.more ? undefined : choices);

	const total = `${queue.total.toLocaleString()}${queue.capped ? "+" : ""}`;
	const kind = choices.verdict === "all" ? "in all" : (choices.verdict ?? "to review");
	write(part(root, "#queue h2"), listed ? `${total} ${kind}` : "Inbox");
	write(part(root, ".arrived"), queue.arrived > 0 ? `Show ${queue.arrived.toLocaleString()} new` : "");
	write(part(root, ".hand .count"), ticked.size > 0 ? String(ticked.size) : "");
	const cut = queue.cut ? `Only the ${mostSorted.toLocaleString()} most severe are in this order. Narrow the filters to see others.` : "";
	const caveats = part(root, "#queue > .caveats");
	write(caveats, [problem, unwritable, cut].filter(Boolean).join(" "));
	caveats.classList.toggle("problem", problem !== "");
	part(root, "#queue .more").hidden = !listed || !queue.more;
	part(root, ".clear").hidden = Object.keys(choices).length === 0;
	find(root, ".hand", HTMLButtonElement).disabled = !item && ticked.size === 0;
	find(root, "#last button", HTMLButtonElement).disabled = given.length === 0;
}

/** @param {Record<string, string>} choices */
function renderRows(choices) {
	const items = listed ? queue.items : [];
	fill(rows, items, ({ id, severity, rules }) => [id, severity, rules].join(), itemRow);
	items.forEach((listedItem, i) => {
		const [row, item] = [rows.children[i], current(listedItem)];
		const [opener, box] = [find(row, "a", HTMLAnchorElement), find(row, "input", HTMLInputElement)];
		opener.href = viewAddress("review", { ...choices, item: item.id });
		opener.ariaCurrent = item.id === chosenId ? "true" : null;
		// The list is one stop for Tab, and the arrows move within it.
		opener.tabIndex = box.tabIndex = item.id === chosenId || (!chosenId && i === 0) ? 0 : -1;
		box.checked = ticked.has(item.id);
		const wanted = queue.wants(listedItem);
		row.classList.toggle("settled", !wanted);
		write(part(row, ".standing"), standingOf(item) || (wanted ? "" : "changed elsewhere"));
		part(row, ".standing").dataset.verdict = item.verdict;
	});
}

/** @param {Record<string, string> | undefined} choices undefined while there is something to judge */
function renderDone(choices) {
	const done = part(root, "#done");
	if (!choices || !coverage) return done.replaceChildren();
	const narrowed = Object.keys(choices).some((name) => name !== "order");
	const failing = [...drafts.values()].some(({ problem, theirs }) => problem || theirs);
	const doubts = [...(failing ? ["Some verdicts or notes are not saved yet."] : []), ...coverage.doubts];
	const finished = choices.verdict ? "That was the last" : "All done";
	const title = queue.items.length > 0 ? finished : narrowed ? "No item matches" : "Nothing to review";
	const said = { title, narrowed, covered: coverage.covered, doubts };
	done.dataset.clear = String(doubts.length === 0);
	fill(done, [said], JSON.stringify, () =>
		element(
			"div",
			"",
			element("h2", "", title),
			element("p", "", narrowed ? "Other filters may show more. " : "", said.covered),
			doubts.length > 0
				? element("div", "doubts", element("h3", "", "This is not an all-clear"), ...doubts.map((doubt) => element("p", "", doubt)))
				: "",
			element(
				"p",
				"chips",
				link(viewAddress("review", { ...choices, verdict: "all" }), "button", "All items"),
				link(viewAddress("drives", { vehicle: choices.vehicle ?? "" }), "button", "Drives"),
			),
		),
	);
}

/** @type {Record<string, () => void>} */
const actions = {
	r: () => judge("real"),
	f: () => judge("false"),
	u: () => judge("unsure"),
	z: undo,
	j: () => move(1),
	k: () => move(-1),
	arrowdown: () => move(1),
	arrowup: () => move(-1),
	arrowleft: () => pane.clip?.step(-1),
	arrowright: () => pane.clip?.step(1),
	" ": () => pane.clip?.toggle(),
	b: toggleBoxes,
	n: () => pane.note.focus(),
	x: () => tick(chosen()),
	h: () => offerHandover(chosen()),
	o: () => chosen()?.playable && part(root, ".whole").click(),
};

addEventListener("keydown", (press) => {
	const target = press.target instanceof HTMLElement ? press.target : root;
	if (!visible || press.ctrlKey || press.metaKey || press.altKey || press.isComposing || root.querySelector("dialog[open]")) return;
	const key = press.key.toLowerCase();
	if (target.matches("textarea, select, [type=date]")) {
		if (key !== "escape" && (target !== pane.note || key !== "enter" || press.shiftKey)) return;
		press.preventDefault();
		return rows.querySelector("[aria-current]") ? part(rows, "[aria-current]").focus({ preventScroll: true }) : target.blur();
	}
	if (!Object.hasOwn(actions, key) || (key === " " && target.matches("input"))) return;
	press.preventDefault();
	// A key that is held down must not judge items that nobody has seen.
	if (!press.repeat || key === "arrowleft" || key === "arrowright") actions[key]();
});

for (const button of root.querySelectorAll("button")) {
	const { key, verdict } = button.dataset;
	if (!key) continue;
	button.onclick = ({ detail: clicks }) => {
		if (clicks > 0) button.blur(); // or Enter would press it again
		if (clicks < 2 || !verdict) actions[key](); // the second half of a double click would fall on the next item
	};
}
rows.addEventListener("click", (click) => {
	if (!(click.target instanceof Element)) return;
	const item = queue.find(click.target.closest("li")?.dataset.item ?? "");
	if (click.target instanceof HTMLInputElement) {
		if (click.detail > 0) click.target.blur(); // or Space would tick it again
		return tick(item);
	}
	if (!click.target.closest("a") || click.ctrlKey || click.metaKey || click.shiftKey) return;
	click.preventDefault();
	choose(item);
	pane.root.scrollIntoView({ block: "nearest" });
});
pane.note.oninput = () => {
	const item = chosen();
	if (item) decide(item, { note: pane.note.value });
};
part(root, ".arrived").onclick = relist;
part(root, "#queue .more").onclick = loadMore;
new IntersectionObserver((changes) => changes.at(-1)?.isIntersecting && loadMore()).observe(part(root, "#queue .more"));
part(root, "#handover").addEventListener("close", render);
saving.addEventListener("change", render);
