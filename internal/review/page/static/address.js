// The page's address names what it shows: a view and its filters, such as #review&vehicle=van1, or a moment, such as
// #drive=ID&t=12.5&tube=4. No element has a view's name as its id, or the browser would scroll to it.

/** A moment begins to play this many seconds early, so that it is seen to happen. */
const leadIn = 1;

/** @typedef {{drive: string, offset: number, tube: number, play?: boolean}} Moment */

/** @param {Moment} moment */
export function momentAddress({ drive, offset, tube, play }) {
	return `#drive=${encodeURIComponent(drive)}&t=${Number(offset.toFixed(3))}${tube ? `&tube=${tube}` : ""}${play ? "&play" : ""}`;
}

/**
 * The address that plays something which happened.
 * @param {string} drive
 * @param {number} offset
 */
export const playAddress = (drive, offset, tube = 0) => momentAddress({ drive, offset: Math.max(offset - leadIn, 0), tube, play: true });

/**
 * Whether the playhead is in something that happened, or in its lead-in.
 * @param {{start: number, end: number}} happening
 * @param {number} offset
 */
export const isPlaying = ({ start, end }, offset) => start - leadIn - 0.01 <= offset && offset <= end;

/** @returns {Moment | null} */
export function addressedMoment() {
	const named = new URLSearchParams(location.hash.slice(1));
	const drive = named.get("drive");
	return drive ? { drive, offset: Number(named.get("t")) || 0, tube: Number(named.get("tube")) || 0, play: named.has("play") } : null;
}

/**
 * @param {string} view review, fleet, drives or live
 * @param {Record<string, string>} choices those that are "" are left out
 */
export const viewAddress = (view, choices) =>
	[`#${view}`, String(new URLSearchParams(Object.entries(choices).filter(([, value]) => value)))].filter(Boolean).join("&");

export const addressedView = () => location.hash.slice(1).split("&")[0];

/** @returns {Record<string, string>} */
export const addressedChoices = () => Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value));

/**
 * Changes some of a view's choices, and adds nothing to the history.
 * @param {string} view
 * @param {Record<string, string>} changes
 */
export function amendAddress(view, changes) {
	const address = viewAddress(view, { ...addressedChoices(), ...changes });
	if (address !== location.hash) history.replaceState(history.state, "", address);
}
