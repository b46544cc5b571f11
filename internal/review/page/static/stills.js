// Loads the stills that are in sight, a few at a time. The server decodes each, and a browser has only six connections to it, so
// a list of stills would otherwise hold up the clip and the verdicts.

const mostAtOnce = 2;
/** A still that failed is asked for again, after a wait that doubles from the first of these to the second. */
const [soonestRetry, latestRetry] = [2000, 30000];

/** @type {WeakMap<Element, () => void>} */
const starts = new WeakMap();
/** In sight, and not yet asked for. @type {Set<Element>} */
const due = new Set();
let loading = 0;

const inSight = new IntersectionObserver((changes) => {
	for (const { target, isIntersecting } of changes) {
		if (isIntersecting) due.add(target);
		else due.delete(target);
	}
	startDue();
});

function startDue() {
	for (const image of due) {
		if (loading >= mostAtOnce) return;
		due.delete(image);
		inSight.unobserve(image);
		loading++;
		starts.get(image)?.();
	}
}

/**
 * @param {HTMLImageElement} image
 * @param {string} address
 * @param {(loaded: boolean) => void} onOutcome
 */
export function loadStill(image, address, onOutcome) {
	let wait = soonestRetry;
	/** @param {boolean} loaded */
	const finish = (loaded) => {
		loading--;
		startDue();
		onOutcome(loaded);
		if (loaded) return;
		setTimeout(() => image.isConnected && inSight.observe(image), wait);
		wait = Math.min(2 * wait, latestRetry);
	};
	Object.assign(image, { onload: () => finish(true), onerror: () => finish(false) });
	starts.set(image, () => image.setAttribute("src", address));
	inSight.observe(image);
}
