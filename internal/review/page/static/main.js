// Polls the server, and shows the view that the address names.

import { addressedMoment, addressedView } from "./address.js";
import { fillSentences, find, part, write } from "./dom.js";
import { DriveView } from "./drive.js";
import { showFleet } from "./fleet.js";
import { leaveInbox, showInbox } from "./inbox.js";
import { showDrives } from "./library.js";
import { tellLiveOfDrives, updateLive } from "./live.js";
import { setTitle } from "./notices.js";
import { get, reasonOf, sleep } from "./server.js";
import { resumeSaving } from "./verdicts.js";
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
/** The drive that the address named when the library was asked for. */
let soughtDrive = "";
/** @type {DriveView | undefined} */
let driveView;
let view = "";
let state = "starting";
/** Why the server refused to answer, or "". */
let refused = "";
/** The list that a drive's page leads back to. */
let listAddress = "#review";

/** Each brings its view up to date with the address and the library. @type {Record<string, (library: Library) => Promise<void>>} */
const lists = { review: showInbox, fleet: showFleet, drives: showDrives };

/** @param {string} latest */
function announce(latest) {
	state = latest;
	const [name, tone, text] = states[state];
	write(part(document, "#state"), name);
	part(document, "#state").dataset.tone = tone;
	document.body.dataset.state = state;
	const { drive } = addressedMoment() ?? {};
	const unknown = drive === soughtDrive && view !== "drive" ? "The address names a drive that is not here." : "";
	fillSentences(part(document, "#notice"), [refused || text, unknown, ...(news?.skipped ?? []), ...(library?.notes ?? [])].filter(Boolean));
}

/** Without an address, cameras are shown live and files for review. */
function wantedView() {
	if (driveView) return "drive";
	if (Object.hasOwn(lists, addressedView())) return addressedView();
	if (news?.state === "saved" || addressedMoment()) return "review";
	const hasCamera = !library?.file && library?.drives.some(({ setup }) => setup?.live);
	return addressedView() === "live" || !library?.drives.length || hasCamera ? "live" : "review";
}

/** @param {boolean} moved whether the address has changed */
async function show(moved) {
	if (!library) return;
	const moment = addressedMoment();
	const drive = library.drives.find(({ id, playable }) => id === moment?.drive && playable);
	if (moment && !drive && moment.drive !== soughtDrive) return refreshLibrary(); // it may be an older one
	if (driveView && driveView.drive.id !== drive?.id) {
		driveView.close();
		driveView = undefined;
	}
	const opens = drive && !driveView;
	if (opens) driveView = new DriveView(drive);

	const wanted = wantedView();
	const changes = wanted !== view;
	if (changes && view === "review") leaveInbox();
	view = document.body.dataset.view = wanted;
	if (opens && driveView) {
		part(document, "main").append(driveView.root);
		find(driveView.root, ".back", HTMLAnchorElement).href = listAddress;
	}
	if (changes) scrollTo(0, 0);
	for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.matches(`[href="#${view}"]`) ? "page" : null;
	setTitle([drive?.source, library.file, "roadstream"].filter(Boolean).join(" · "));

	if (drive) driveView?.update(drive);
	if (moment && (moved || opens)) driveView?.go(moment);
	announce(state);

	const place = sessionStorage.getItem(`scroll ${location.hash}`);
	await lists[view]?.(library);
	if (changes && view === wanted && place) scrollTo(0, Number(place));
}

/** Notes how far down a list was read, for Back and for a reload. */
function keepPlace() {
	if (!Object.hasOwn(lists, view) || addressedMoment()) return;
	listAddress = location.hash || "#review";
	sessionStorage.setItem(`scroll ${location.hash}`, String(scrollY));
}

/** @param {() => Promise<number>} step returns the milliseconds to wait before the next */
async function repeat(step) {
	for (;;) {
		const pause = await step().catch((error) => {
			console.warn(error);
			refused = error.cause ? reasonOf(error) : "";
			libraryIsOld = true;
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
	if (!libraryIsOld) refused = "";
	announce(news.state);
	return news.state === "saved" ? 2000 : 200;
}

/** @returns {Promise<void>} */
async function refreshLibrary() {
	const drive = addressedMoment()?.drive ?? "";
	/** @type {Library} */
	const latest = await get("drives", { newest: 100, drive });
	[library, soughtDrive, refused] = [latest, drive, ""];
	write(part(document, "#file"), latest.file);
	tellLiveOfDrives(latest.drives);
	resumeSaving(latest.file);
	await show(false);
}

async function pollLibrary() {
	const failing = [...document.querySelectorAll(".problem:not(:empty)")].some((problem) => problem.checkVisibility());
	if (libraryIsOld || failing || (await get("drives", { newest: 1 })).version !== library?.version) {
		libraryIsOld = false;
		await refreshLibrary();
	}
	return 1000;
}

history.scrollRestoration = "manual";
// The cookie has the token now, so an address that is saved or shared need not.
history.replaceState(history.state, "", location.pathname + location.hash);
// Unlike hashchange, this also comes when a link leads to the address that is already shown.
addEventListener("popstate", () => show(true).catch(console.warn));
addEventListener("click", keepPlace, { capture: true });
for (const leaving of ["scrollend", "pagehide"]) addEventListener(leaving, keepPlace);
// Back then returns to the very moment that was left.
addEventListener("click", ({ target }) => target instanceof Element && target.closest("a") && driveView?.nameMoment(), { capture: true });

repeat(async () => {
	const first = !news;
	const pause = await pollNews();
	if (first) repeat(pollLibrary);
	return pause;
});
