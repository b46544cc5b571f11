// Asking the server. types.d.ts describes its routes.

import { learn } from "./words.js";

/**
 * @param {string} route
 * @param {Record<string, string | number>} parameters those that are "" are left out
 */
export const addressOf = (route, parameters) =>
	`${route}?${new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => (value === "" ? [] : [[name, String(value)]])))}`;

/**
 * @param {string} route
 * @param {Record<string, string | number>} parameters
 */
export async function get(route, parameters = {}) {
	const response = await fetch(addressOf(route, parameters), { signal: AbortSignal.timeout(30000) }).catch(() => {
		throw new Error("roadstream is out of reach.");
	});
	if (!response.ok) throw new Error((await response.text()).trim());
	const answer = await response.json();
	learn(answer?.requirements ?? {});
	return answer;
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
