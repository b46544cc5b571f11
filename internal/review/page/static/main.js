// Polls the server, and shows the view that the address names.

import { addressedMoment } from "./address.js";
import { fillSentences, part, write } from "./dom.js";
import { DriveView } from "./drive.js";
import { updateLibrary } from "./library.js";
import { tellLiveOfDrives, updateLive } from "./live.js";
import { setTitle } from "./notices.js";
import { get, sleep } from "./server.js";
import { learn } from "./words.js";

/** The server's states: a name, a tone and a notice. @type {Record<string, [string, string, string]>} */
const states = {
	saved: ["", "", ""],
	starting: ["Starting", "warn", ""],
	running: ["Connected", "good", ""],
	"cut off": ["No broker", "bad", "roadstream has lost its broker, and is reconnecting. This is the last that it saw."],
	finished: ["Finished", "", "The run has ended. This page stays up until you stop roadstream with Ctrl-C."],
	stopped: ["Stopped", "", "roadstream was stopped. This is the last that it sent."],
	unreachable: [
		"Reconnecting",
		"bad",
		"roadstream is out of reach. This is the last that it sent; the page will carry on when it is back.",
	],
};

/** @type {News | undefined} */
let news;
/** @type {Library | undefined} */
let library;
let libraryIsOld = true;
const drivesPerPage = 100;
let newest = drivesPerPage;
/** @type {DriveView | undefined} */
let driveView;
let view = "";
let state = "starting";
/** How far down each view was scrolled when it was left. @type {Map<string, number>} */
const scrolled = new Map();

/** @param {string} latest */
function announce(latest) {
	state = latest;
	const [name, tone, text] = states[state];
	write(part(document, "#state"), name);
	part(document, "#state").dataset.tone = tone;
	document.body.dataset.state = state;
	const { drive } = addressedMoment() ?? {};
	const unknown = library && drive && view !== "drive" ? "The address names a drive that is not here." : "";
	fillSentences(part(document, "#notice"), [text, unknown, ...(news?.skipped ?? []), ...(library?.notes ?? [])].filter(Boolean));
}

/** Without an address, cameras are shown live and files for review. */
function wantedView() {
	if (driveView) return "drive";
	if (news?.state === "saved" || location.hash === "#review" || addressedMoment()) return "review";
	return location.hash === "#live" || !library?.drives.length || library.drives.some(({ playable }) => !playable) ? "live" : "review";
}

/** @param {boolean} moved whether the address has changed */
function show(moved) {
	if (!library) return;
	const moment = addressedMoment();
	const drive = library.drives.find(({ id, playable }) => id === moment?.drive && playable);
	if (driveView && driveView.drive.id !== drive?.id) {
		driveView.close();
		driveView = undefined;
	}
	const opens = drive && !driveView;
	if (opens) driveView = new DriveView(drive);

	const wanted = wantedView();
	const changes = wanted !== view;
	if (changes) scrolled.set(view, scrollY);
	view = document.body.dataset.view = wanted;
	if (opens && driveView) part(document, "main").append(driveView.root);
	if (changes) scrollTo(0, view === "drive" ? 0 : (scrolled.get(view) ?? 0));
	for (const tab of document.querySelectorAll("nav a"))
		tab.ariaCurrent = tab.matches("[href='#live']") === (view === "live") ? "page" : null;
	setTitle([drive?.source, library.file, "roadstream"].filter(Boolean).join(" · "));

	if (drive) driveView?.update(drive);
	if (moment && (moved || opens)) driveView?.go(moment);
	announce(state);
}

/** @param {() => Promise<number>} step returns the milliseconds to wait before the next */
async function repeat(step) {
	for (;;) {
		const pause = await step().catch((error) => {
			console.warn(error);
			announce(news?.state === "stopped" ? "stopped" : "unreachable");
			return 1000;
		});
		await sleep(pause);
	}
}

async function pollNews() {
	if (!news) learn(await get("labels"));
	// A server that hangs gives no error. The request is left to run, as a slow link may yet answer it.
	const overdue = setTimeout(() => announce("unreachable"), 3000);
	/** @type {News} */
	const latest = await get("news", { board: news?.board ?? "", after: news?.last ?? 0 }).finally(() => clearTimeout(overdue));
	const restarted = latest.board !== news?.board;
	libraryIsOld ||= restarted || latest.last !== news?.last || latest.state !== news?.state;
	news = latest;
	updateLive(news, restarted);
	announce(news.state);
	return news.state === "saved" ? 2000 : 200;
}

async function pollLibrary() {
	if (!libraryIsOld) return 200;
	libraryIsOld = false;
	try {
		/** @type {Library} */
		const latest = await get("drives", { newest, drive: addressedMoment()?.drive ?? "" });
		library = latest;
		write(part(document, "#file"), latest.file);
		tellLiveOfDrives(latest.drives);
		show(false);
		await updateLibrary(latest, newest);
	} catch (error) {
		libraryIsOld = true;
		throw error;
	}
	return 1000;
}

history.scrollRestoration = "manual";
// Unlike hashchange, this also comes when a link leads to the address that is already shown.
addEventListener("popstate", () => {
	libraryIsOld ||= Boolean(library?.older); // the address may name an older drive, or no longer name one
	show(true);
});
part(document, "#drives .more").onclick = () => {
	newest += drivesPerPage;
	libraryIsOld = true;
};
// Back then returns to the very moment that was left.
addEventListener("click", ({ target }) => target instanceof Element && target.closest("a") && driveView?.nameMoment(), { capture: true });

repeat(async () => {
	const first = !news;
	const pause = await pollNews();
	if (first) repeat(pollLibrary);
	return pause;
});
