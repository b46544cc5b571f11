// Ticking items, and the dialog that downloads them as one file.

import { element, fill, find, link, part, write } from "./dom.js";
import { itemInWords } from "./item.js";
import { post, reasonOf, refusal } from "./server.js";
import { drafts, saveAll } from "./verdicts.js";
import { count } from "./words.js";

const dialog = find(document, "#handover", HTMLDialogElement);
const submit = find(dialog, ".primary", HTMLButtonElement);
const progress = find(dialog, "progress", HTMLProgressElement);

/** The words for each ticked item, by its id. They outlast other filters and a reload. @type {Map<string, string>} */
export const ticked = new Map(JSON.parse(sessionStorage.getItem("ticked") ?? "[]"));
const keepTicks = () => sessionStorage.setItem("ticked", JSON.stringify([...ticked]));

/** @type {string[]} */
let items = [];
let making = new AbortController();

/** @param {Item} item */
export function toggleTick(item) {
	if (!ticked.delete(item.id)) ticked.set(item.id, itemInWords(item));
	keepTicks();
}

/** Offers the ticked items, or else the chosen one. @param {Item | undefined} chosen */
export function offerHandover(chosen) {
	const offered = ticked.size > 0 || !chosen ? [...ticked] : [[chosen.id, itemInWords(chosen)]];
	if (offered.length === 0) return;
	items = offered.map(([id]) => id);
	write(part(dialog, "h2"), `Hand over ${count(items.length, "item")}`);
	fill(part(dialog, "ul"), offered, String, ([, words]) => element("li", "", words));
	part(dialog, ".untick").hidden = ticked.size === 0;
	tell("", "");
	dialog.showModal();
}

/**
 * @param {string} outcome
 * @param {string} tone
 */
function tell(outcome, tone) {
	Object.assign(part(dialog, ".outcome"), { textContent: outcome }).dataset.tone = tone;
}

/** @param {AbortSignal} signal */
async function download(signal) {
	tell(`Making ${count(items.length, "clip")}. Each may take some seconds.`, "");
	await saveAll();
	if (items.some((id) => drafts.has(id))) throw new Error("A verdict or a note of these items is not saved yet, so it would be left out.");
	const blur = find(dialog, "[name=blur]", HTMLInputElement).checked;
	const response = await post("handover", { items, blur, zone: Intl.DateTimeFormat().resolvedOptions().timeZone }, signal);
	if (!response.ok) throw await refusal(response);
	const file = await response.blob();
	const name = response.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1] ?? "handover.html";
	const address = URL.createObjectURL(file);
	Object.assign(link(address, ""), { download: name }).click();
	setTimeout(() => URL.revokeObjectURL(address), 60000);
	ticked.clear(); // or they would go to the next recipient too
	keepTicks();
	const lacking = Number(response.headers.get("Items-Lacking-Footage"));
	const caveat = lacking > 0 ? ` It has no clip of ${count(lacking, "item")}, whose footage is missing.` : "";
	tell(`Downloaded ${name} (${Math.max(file.size / 1e6, 0.1).toFixed(1)} MB).${caveat}`, caveat ? "warn" : "good");
}

/** @param {boolean} busy */
function showBusy(busy) {
	progress.hidden = !busy;
	submit.ariaDisabled = String(busy); // a disabled button would lose the focus
	write(part(dialog, ".close"), busy ? "Cancel" : "Close");
}

part(dialog, "form").onsubmit = async (submission) => {
	submission.preventDefault();
	if (!progress.hidden) return;
	making = new AbortController();
	const { signal } = making;
	showBusy(true);
	await download(signal).catch((error) => signal.aborted || tell(`No file was made. ${reasonOf(error)}`, "bad"));
	showBusy(false);
};
part(dialog, ".close").onclick = () => dialog.close();
part(dialog, ".untick").onclick = () => {
	ticked.clear();
	keepTicks();
	dialog.close();
};
dialog.addEventListener("close", () => making.abort());
