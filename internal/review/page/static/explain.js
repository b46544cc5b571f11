// Why a tube has its labels: what the model said of one box, what correction made of that, and how the tube's boxes voted.

import { element } from "./dom.js";
import { say } from "./words.js";

/**
 * @param {Agent} agent
 * @param {number | null} threshold that of the agent's own run
 * @returns {[term: string, values: string[]][]}
 */
function reasons(agent, threshold) {
	const { scores, flipped } = agent;
	/** @param {string[]} labels */
	const scored = (labels) => labels.map((label) => (label in scores ? `${say(label)} ${scores[label].toFixed(2)}` : say(label)));
	const byScore = Object.keys(scores).sort((a, b) => scores[b] - scores[a]);
	const broke = agent.broke.map((clause) => `“${say(clause)}”`);
	if (threshold === null)
		return [
			["Scores", [scored(byScore).join(", ")]],
			["That broke", broke],
			["Corrected", scored(flipped)],
		];

	const ofTube = [agent.agent, ...agent.actions, ...agent.locations];
	const said = byScore.filter((label) => scores[label] > threshold);
	const added = flipped.filter((label) => !said.includes(label));
	const removed = flipped.filter((label) => said.includes(label));
	const ofBox = [...said.filter((label) => !flipped.includes(label)), ...added];
	const outvoted = ofBox.filter((label) => !ofTube.includes(label));
	const kept = ofTube.filter((label) => !ofBox.includes(label));
	/**
	 * @param {string[]} labels
	 * @param {boolean} adding
	 */
	const flips = (labels, adding) =>
		scored(labels).map((text, i) => (ofTube.includes(labels[i]) === adding ? text : `${text} (undone by the vote)`));
	return [
		["Model said", [scored(said).join(", ") || `nothing over ${threshold}`]],
		["That broke", broke],
		["Removed", flips(removed, false)],
		["Added", flips(added, true)],
		["This box only", scored(outvoted)],
		["Tube only", scored(kept)],
		["The vote", outvoted.length + kept.length > 0 ? ["A tube’s recent boxes vote on its labels, and they outvoted this box."] : []],
	];
}

/**
 * @param {Agent} agent
 * @param {number | null} threshold
 */
export function explanation(agent, threshold) {
	const rows = reasons(agent, threshold).filter(([, values]) => values.length > 0);
	return element("dl", "why", ...rows.flatMap(([term, values]) => [element("dt", "", term), ...values.map((v) => element("dd", "", v))]));
}
