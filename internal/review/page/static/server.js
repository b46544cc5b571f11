// Asking the server. types.d.ts describes its routes.

import { learn } from "./words.js";

/**
 * @param {string} route
 * @param {Record<string, string | number>} parameters those that are "" are left out
 */
export const addressOf = (route, parameters) =>
	`${route}?${new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => (value === "" ? [] : [[name, String(value)]])))}`;

/**
 * @param {string} address
 * @param {RequestInit} request
 */
const reach = (address, request) =>
	fetch(address, request).catch(() => {
		throw new Error("roadstream is out of reach.");
	});

/** The server's own words for a failure, with its status as the cause. @param {Response} response */
export const refusal = async (response) => new Error((await response.text()).trim() || response.statusText, { cause: response.status });

/**
 * @param {string} route
 * @param {Record<string, string | number>} parameters
 */
export async function get(route, parameters = {}) {
	const response = await reach(addressOf(route, parameters), { signal: AbortSignal.timeout(30000) });
	if (!response.ok) throw await refusal(response);
	const answer = await response.json();
	learn(answer?.requirements ?? {});
	return answer;
}

/**
 * @param {string} route
 * @param {object} body
 * @param {AbortSignal} signal
 */
export const post = (route, body, signal) =>
	reach(route, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal });

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
