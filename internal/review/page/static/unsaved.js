// The banner of verdicts and notes that could not be saved. It shows over every view until they are.

import { viewAddress } from "./address.js";
import { button, element, fill, link, part } from "./dom.js";
import { itemInWords, verdictNames } from "./item.js";
import { discard, drafts, saveAll, saving, settle } from "./verdicts.js";

/** @typedef {import("./verdicts.js").Draft} Draft */

saving.addEventListener("change", () =>
	fill(
		part(document, "#unsaved"),
		[...drafts.values()].filter(({ problem, theirs }) => problem || theirs),
		({ base, mine, problem, theirs }) => JSON.stringify([base.id, mine, problem, theirs?.revision]),
		warning,
	),
);

/** @param {import("./verdicts.js").Decision} decision */
const decisionInWords = ({ verdict, note }) => verdictNames[verdict] + (note ? `, “${note}”` : "");

/** @param {Draft} draft */
function warning(draft) {
	const { base, mine, theirs, problem } = draft;
	const why = theirs ? `Another browser saved: ${decisionInWords(theirs)}` : (problem ?? "");
	const text = element(
		"div",
		"",
		element("p", "", element("strong", "", "Not saved: "), link(viewAddress("review", { item: base.id }), "", itemInWords(base))),
		element("p", "", `Yours: ${decisionInWords(mine)}`),
		element("p", "", why),
	);
	return element("div", "", text, ...remedies(draft));
}

/** @param {Draft} draft */
function remedies(draft) {
	const { mine, theirs } = draft;
	if (!theirs)
		return [button("Try again", saveAll), button("Discard", () => confirm("Discard this change? It was never saved.") && discard(draft))];
	if (mine.verdict === theirs.verdict) return [button("Keep both notes", () => settle(draft, mine.verdict))];
	const notes = mine.note !== theirs.note && mine.note && theirs.note ? ", with both notes" : "";
	return [mine, theirs].map(({ verdict }) => button(`Keep “${verdictNames[verdict]}”${notes}`, () => settle(draft, verdict)));
}
