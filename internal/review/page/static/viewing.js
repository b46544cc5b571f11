// The buttons in a picture's corner, which hide its boxes and fill the screen with it.

import { find, fromTemplate, part } from "./dom.js";
import { boxesAreHidden, redraw } from "./draw.js";

export function toggleBoxes() {
	const hidden = document.body.classList.toggle("no-boxes");
	for (const button of document.querySelectorAll(".hide-boxes")) button.ariaPressed = String(hidden);
	for (const canvas of document.querySelectorAll("canvas")) redraw(canvas);
}

/** @param {HTMLElement} screen */
export function toggleFullScreen(screen) {
	if (document.fullscreenElement) document.exitFullscreen();
	else if (document.fullscreenEnabled) screen.requestFullscreen().catch(console.warn);
}

/** @param {HTMLElement} screen holds a canvas that draw.js draws on */
export function addViewingButtons(screen) {
	const buttons = screen.appendChild(fromTemplate("viewing"));
	Object.assign(part(buttons, ".hide-boxes"), { onclick: toggleBoxes, ariaPressed: String(boxesAreHidden()) });
	Object.assign(part(buttons, ".full-screen"), { onclick: () => toggleFullScreen(screen), hidden: !document.fullscreenEnabled });
	const canvas = find(screen, "canvas", HTMLCanvasElement);
	new ResizeObserver(() => requestAnimationFrame(() => redraw(canvas))).observe(canvas);
}
