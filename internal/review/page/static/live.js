// The live view: a card for each source, and the newest events.

import { Card } from "./card.js";
import { part } from "./dom.js";
import { Feed } from "./feed.js";
import { updateNotices } from "./notices.js";

const root = part(document, "#live-view");
const feed = new Feed(part(root, "aside"), "");

/** @type {Map<string, Card>} */
const cards = new Map();

addEventListener("keydown", ({ key }) => {
	if (key === "Escape") for (const card of cards.values()) card.inspector.choose(0);
});

/**
 * @param {News} news
 * @param {boolean} restarted
 */
export function updateLive(news, restarted) {
	updateNotices(news, restarted);
	for (const [name, card] of cards) {
		if (restarted || !news.sources.some((source) => source.name === name && source.run === card.run)) {
			card.remove();
			cards.delete(name);
		}
	}
	news.sources.forEach((source, i) => {
		let card = cards.get(source.name);
		if (!card) {
			card = new Card(source, news.board);
			cards.set(source.name, card);
			part(root, "#sources").children[i].before(card.root);
		}
		card.update(source, news.feed);
	});
	part(root, "#empty").hidden = cards.size > 0;
	feed.offerSources([...cards.keys()]);
	if (restarted) feed.restart();
	else if (news.feed.length > 0) feed.refresh();
}

/** @param {Drive[]} drives */
export const tellLiveOfDrives = (drives) => feed.know(drives);
