// Saving verdicts and notes. A change is kept in the browser's storage until the server has it, so a reload or a failed write loses nothing.

import { post, reasonOf, refusal } from "./server.js";

/** @typedef {{verdict: Verdict, note: string}} Decision */

/**
 * A change that is not saved yet.
 * @typedef {object} Draft
 * @property {Item} base the item as it was when the change began
 * @property {Decision} mine
 * @property {Decision} [sent] the last that was posted, which may have been saved although no answer came
 * @property {Item} [theirs] what another browser saved meanwhile, if the two disagree
 * @property {string} [problem] why the last write failed
 */

/** By item. @type {Map<string, Draft>} */
export const drafts = new Map();
/** It raises "change" when a draft or an item has changed. */
export const saving = new EventTarget();

const typingPause = 600;
const retryPause = 5000;

/** The latest that the server has said of each item that was saved here. @type {Map<string, Item>} */
const saved = new Map();
/** What this tab has put in storage, where another tab may put its own. @type {Map<string, string>} */
const stored = new Map();
let prefix = "";
let writes = Promise.resolve();
let timer = 0;

/** An item with the changes that were made here. @param {Item} item */
export function current(item) {
	const known = saved.get(item.id);
	return { ...(known && known.revision > item.revision ? known : item), ...drafts.get(item.id)?.mine };
}

/** @param {Item} item */
export const changedHere = ({ id }) => drafts.has(id) || saved.has(id);

/**
 * A verdict is saved at once, and a note when the typing pauses.
 * @param {Item} item
 * @param {Partial<Decision>} change
 */
export function decide(item, change) {
	const base = current(item);
	const draft = drafts.get(item.id) ?? { base, mine: { verdict: base.verdict, note: base.note } };
	draft.mine = { ...draft.mine, ...change };
	keep(item.id, draft);
	saveAfter("verdict" in change ? 0 : typingPause);
}

/**
 * Ends a disagreement with another browser. Both notes are kept.
 * @param {Draft} draft
 * @param {Verdict} verdict
 */
export function settle({ base, mine, theirs = base }, verdict) {
	const note = merged(base.note, mine.note, theirs.note) ?? [theirs.note, mine.note].filter(Boolean).join("\n");
	keep(base.id, { base: theirs, mine: { verdict, note } });
	saveAfter(0);
}

/** @param {Draft} draft */
export const discard = ({ base }) => keep(base.id, undefined);

/** Takes up what an earlier visit left unsaved. @param {string} file */
export function resumeSaving(file) {
	if (prefix) return;
	prefix = `unsaved ${JSON.stringify(file)} `;
	for (const [key, text] of Object.entries(localStorage)) if (key.startsWith(prefix)) keep(key.slice(prefix.length), JSON.parse(text));
	saveAfter(0);
}

/** Tries each draft. Writes go one at a time, so that each knows the revision which the last one made. */
export function saveAll() {
	writes = writes.then(async () => {
		for (const draft of [...drafts.values()]) if (!draft.theirs && drafts.get(draft.base.id) === draft) await save(draft);
		const left = [...drafts.values()].filter(({ theirs }) => !theirs);
		if (left.length > 0) saveAfter(left.every(({ problem }) => problem) ? retryPause : typingPause);
	});
	return writes;
}

/** @param {number} milliseconds */
function saveAfter(milliseconds) {
	clearTimeout(timer);
	timer = setTimeout(saveAll, milliseconds);
}

/** @param {Draft} draft */
async function save(draft) {
	const { base, mine: sent, sent: earlier } = draft;
	keep(base.id, Object.assign(draft, { sent }));
	try {
		const response = await post("verdict", { item: base.id, revision: base.revision, ...sent }, AbortSignal.timeout(15000));
		if (!response.ok && response.status !== 409) throw await refusal(response);
		/** @type {Item} */
		const item = await response.json();
		saved.set(base.id, item);
		draft.problem = "";
		if (response.ok || same(item, sent) || (earlier && same(item, earlier))) draft.base = { ...item, id: base.id };
		else reconcile(draft, { ...item, id: base.id });
		if (!draft.theirs && (same(item, draft.mine) || (response.ok && draft.mine === sent))) return keep(base.id, undefined);
	} catch (error) {
		draft.problem = reasonOf(error);
	}
	if (drafts.has(base.id)) keep(base.id, draft);
}

/**
 * Joins another browser's change to this one, unless both changed the same thing.
 * @param {Draft} draft
 * @param {Item} theirs
 */
function reconcile(draft, theirs) {
	const verdict = merged(draft.base.verdict, draft.mine.verdict, theirs.verdict);
	const note = merged(draft.base.note, draft.mine.note, theirs.note);
	if (verdict !== undefined) draft.mine = { ...draft.mine, verdict };
	if (verdict === undefined || note === undefined) draft.theirs = theirs;
	else Object.assign(draft, { base: theirs, mine: { verdict, note } });
}

/**
 * The value that was changed, or undefined if it was changed in two ways.
 * @template T
 * @param {T} base
 * @param {T} mine
 * @param {T} theirs
 */
function merged(base, mine, theirs) {
	if (mine === base) return theirs;
	return theirs === base || theirs === mine ? mine : undefined;
}

/**
 * @param {Decision} a
 * @param {Decision} b
 */
const same = (a, b) => a.verdict === b.verdict && a.note === b.note;

/**
 * @param {string} id
 * @param {Draft | undefined} draft undefined once there is nothing to save
 */
function keep(id, draft) {
	if (draft) {
		drafts.set(id, draft);
		const text = JSON.stringify(draft);
		stored.set(id, text);
		try {
			localStorage.setItem(prefix + id, text);
		} catch {
			stored.delete(id); // storage is full, so leaving the page asks first
		}
	} else {
		drafts.delete(id);
		if (localStorage.getItem(prefix + id) === stored.get(id)) localStorage.removeItem(prefix + id);
		stored.delete(id);
	}
	saving.dispatchEvent(new Event("change"));
}

document.addEventListener("visibilitychange", saveAll);
addEventListener("beforeunload", (leaving) => {
	if ([...drafts.keys()].some((id) => localStorage.getItem(prefix + id) !== stored.get(id))) leaving.preventDefault();
});
