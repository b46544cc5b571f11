// Building the page. Whatever comes from the server goes in as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
	const made = Object.assign(document.createElement(tag), { className });
	made.append(...children);
	return made;
}

/**
 * @param {string} href
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export const link = (href, className, ...children) => Object.assign(element("a", className, ...children), { href });

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export const button = (label, onclick) => Object.assign(element("button", "", label), { type: "button", onclick });

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(parent, selector, type) {
	const found = parent.querySelector(selector);
	if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
	return found;
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export const part = (parent, selector) => find(parent, selector, HTMLElement);

/** A copy of one of index.html's templates. @param {string} id */
export const fromTemplate = (id) => part(document.importNode(find(document, `template#${id}`, HTMLTemplateElement).content, true), "*");

/**
 * Shows a text, or hides the node if there is none.
 * @param {HTMLElement} node
 * @param {string} text
 */
export function write(node, text) {
	if (node.textContent !== text) node.textContent = text;
	node.hidden = !text;
}

/** @type {WeakMap<Element, string>} */
const keys = new WeakMap();

/**
 * Gives a parent one child for each item. Children whose key stays are not touched, so they keep the focus, the reader's place and a press that has begun.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Element} make
 */
export function fill(parent, items, keyOf, make) {
	const wanted = new Map(items.map((item) => [keyOf(item), item]));
	const kept = new Map([...parent.children].map((child) => [keys.get(child) ?? "", child]));
	for (const [key, child] of kept) if (!wanted.has(key)) child.remove();
	let place = parent.firstElementChild;
	for (const [key, item] of wanted) {
		const child = kept.get(key) ?? make(item);
		keys.set(child, key);
		if (child === place) place = place.nextElementSibling;
		else parent.insertBefore(child, place);
	}
}

/**
 * @param {Element} parent
 * @param {string[]} sentences
 */
export const fillSentences = (parent, sentences) => fill(parent, sentences, String, (sentence) => element("p", "", sentence));

/**
 * @param {Element} list a dl
 * @param {Record<string, string>} figures
 */
export const fillFigures = (list, figures) =>
	fill(list, Object.entries(figures), String, ([term, value]) => element("div", "", element("dt", "", term), element("dd", "", value)));

/**
 * Scrolls a list to one of its rows. Unlike scrollIntoView, it leaves the page where it is.
 * @param {HTMLElement} row
 * @param {HTMLElement} list which must be its offsetParent
 */
export function reveal(row, list) {
	list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
}

/** @param {number} share */
export const percent = (share) => `${share * 100}%`;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.max(Math.min(value, most), least);
