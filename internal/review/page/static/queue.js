// The items that one set of filters gives. Once listed, an item keeps its place, whatever is judged or arrives meanwhile.

import { timesOf } from "./filters.js";
import { get } from "./server.js";
import { changedHere, current } from "./verdicts.js";

const pageSize = 50;
const largestPage = 500;
/** The server lists by severity, so any other order is of this many of the most severe. */
export const mostSorted = 1000;

/** @type {Record<string, (item: Item) => number>} */
const ranks = {
	time: ({ time }) => -(time ?? 0),
	distance: ({ incidents }) => Math.min(Number.MAX_VALUE, ...incidents.flatMap(({ distance }) => distance || [])),
	ttc: ({ incidents }) => Math.min(Number.MAX_VALUE, ...incidents.flatMap(({ ttc }) => ttc || [])),
};

export class Queue {
	/** @type {Item[]} */
	items = [];
	/** Whether the server has more pages. */
	more = true;
	/** How many have arrived that belong among those listed. */
	arrived = 0;
	/** The ids of those that the server no longer lists, since they were judged or checked again. @type {Set<string>} */
	left = new Set();
	/** Whether the server stopped counting. */
	capped = false;
	/** Whether the order leaves out the least severe. */
	cut = false;
	#unlisted = 0;
	#next = "";
	/** @type {Promise<void> | undefined} */
	#loading;
	#query;
	#rank;

	/** @param {Record<string, string>} choices */
	constructor({ vehicle = "", rule = "", severity = "", verdict = "none", day, order = "" }) {
		this.#query = { vehicle, rule, severity, verdict: verdict === "all" ? "" : verdict, ...timesOf(day) };
		this.#rank = Object.hasOwn(ranks, order) ? ranks[order] : undefined;
	}

	/** Whether an item still has the verdict that was asked for. @param {Item} item */
	wants(item) {
		const { verdict } = current(item);
		return (!this.left.has(item.id) || changedHere(item)) && (this.#query.verdict === "" || this.#query.verdict === (verdict || "none"));
	}

	get total() {
		return this.items.filter((item) => this.wants(item)).length + this.#unlisted;
	}

	/** @param {string} id */
	find(id) {
		return this.items.find((item) => item.id === id);
	}

	loadMore() {
		this.#loading ??= this.#load().finally(() => {
			this.#loading = undefined;
		});
		return this.#loading;
	}

	async #load() {
		while (this.more) {
			/** @type {Inbox} */
			const page = await get("inbox", { ...this.#query, limit: this.#rank ? largestPage : pageSize, next: this.#next });
			const added = page.items.filter(({ id }) => !this.find(id));
			if (!this.#next) [this.#unlisted, this.capped] = [page.total, page.capped];
			this.items.push(...added);
			[this.#next, this.more] = [page.next, page.next !== ""];
			this.#unlisted = this.more ? Math.max(this.#unlisted - added.length, 0) : this.arrived;
			const rank = this.#rank;
			if (!rank) return;
			this.items.sort((a, b) => rank(a) - rank(b));
			if (this.items.length >= mostSorted) [this.cut, this.more] = [this.more, false];
		}
	}

	/** Learns what has changed on the server, and moves nothing. */
	async refresh() {
		await this.#loading;
		/** @type {Inbox} */
		const page = await get("inbox", { ...this.#query, limit: Math.min(this.items.length + pageSize, largestPage) });
		const latest = new Map(page.items.map((item) => [item.id, item]));
		const listed = new Set(this.items.map(({ id }) => id));
		// What follows the last item that both have is only a later page.
		const among = page.items.slice(0, this.more ? page.items.findLastIndex(({ id }) => listed.has(id)) + 1 : undefined);
		this.arrived = among.filter(({ id }) => !listed.has(id)).length;
		const compared = page.next === "" ? this.items.length : this.#rank ? 0 : this.items.findLastIndex(({ id }) => latest.has(id));
		this.left = new Set(this.items.slice(0, Math.max(compared, 0)).flatMap(({ id }) => (latest.has(id) ? [] : id)));
		this.items = this.items.map((item) => latest.get(item.id) ?? item);
		if (this.items.length > largestPage) return;
		[this.#unlisted, this.capped] = [page.total - (among.length - this.arrived), page.capped];
	}

	/** Lists the pages up to an item. If the filters leave it out, or it is far down, it goes first. @param {string} id */
	async seek(id) {
		const item = this.find(id) ?? (await fetchItem(id));
		if (!item) return undefined;
		while (!this.find(item.id) && this.wants(item) && this.more && this.items.length < largestPage) await this.loadMore();
		if (!this.find(item.id)) this.items.unshift(item);
		return item;
	}

	/** Fetches a listed item as it now is. @param {string} id */
	async renew(id) {
		const latest = await fetchItem(id);
		this.items = this.items.map((item) => (item.id === latest?.id ? latest : item));
	}
}

/**
 * @param {string} id
 * @returns {Promise<Item | undefined>}
 */
const fetchItem = async (id) => (await get("inbox", { item: id })).items[0];
