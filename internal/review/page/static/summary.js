// What is said of a drive and of its incidents, in the list of drives and on the drive's own page.

import { clock, count, distanceInWords, say } from "./words.js";

/** @param {Drive} drive */
const watched = (drive) => Boolean(drive.setup?.watch?.some(({ blind }) => !blind)) || drive.incidents > 0;

/**
 * A drive with no setup lacks its beginning, as after a crash, so what is here is not all that there was.
 * @param {Drive} drive
 * @param {number} many
 */
const counted = ({ setup }, many) => (setup ? many.toLocaleString() : many > 0 ? `At least ${many.toLocaleString()}` : "Unknown");

/** @param {Drive} drive */
export const figuresOf = (drive) => ({
	Length: clock(Math.round(drive.length)),
	Distance: drive.distance === null ? "No GPS" : distanceInWords(drive.distance),
	Agents: counted(
		drive,
		Object.values(drive.agents).reduce((sum, tubes) => sum + tubes, 0),
	),
	Incidents: watched(drive) || !drive.setup ? counted(drive, drive.incidents) : "Not watched",
});

/** @param {Drive} drive */
export const agentsOf = ({ agents }) =>
	Object.entries(agents)
		.sort((a, b) => b[1] - a[1])
		.map(([agent, tubes]) => count(tubes, say(agent)).replace("buss", "buses"))
		.join(", ");

/** Why a drive's events may not be all that happened. @param {Drive} drive */
export function caveatsOf({ state, detail, gaps, blind: unseen, length, playable, setup }) {
	const caveats = gaps > 0 ? [`It has ${count(gaps, "gap")}, in which nothing was looked at.`] : [];
	if (unseen !== null) caveats.push(`The camera could not see the road for ${clock(Math.max(Math.round(unseen), 1))}.`);
	if (state === "failed") caveats.unshift(`The run failed at ${clock(length)}${detail ? `: ${detail}` : ""}.`);
	if (state === "unfinished") caveats.unshift(`The run has no end, so nothing after ${clock(length)} is here.`);
	if (state === "online" && playable) caveats.unshift("It is still being read, so more may come.");
	if (state === "finished" && detail) caveats.push(`It ended early: ${detail}.`);
	if (!setup) caveats.push("Its beginning is not here, so neither are its rules, nor all of its agents and incidents.");
	if (setup?.pruned) caveats.push("It is pruned: its incidents are whole, but elsewhere most of its boxes are gone.");
	const blind = setup?.watch?.filter(({ blind }) => blind) ?? [];
	if (blind.length > 0)
		caveats.push(`It lacks what these rules need, so they could not fire: ${blind.map(({ name }) => name).join("; ")}.`);
	return caveats;
}

/**
 * An empty list of incidents is an all-clear only if rules were watched, and everything was looked at.
 * @param {Drive} drive
 * @returns {[title: string, ...sentences: string[]]}
 */
export function whyNoIncidents(drive) {
	const { setup, state, gaps } = drive;
	const rules = setup?.watch ?? [];
	if (!watched(drive)) {
		if (rules.length > 0)
			return ["No rule could fire", "So this is not an all-clear. The rules need labels or distances that were not scored."];
		const title = setup?.watch ? "No rules were watched" : "The events name no watch rules";
		return [title, "So this is not an all-clear. To look for incidents, run again with --safety, or with --watch FILE."];
	}
	const blinded = drive.blind !== null;
	const none = blinded ? "No incidents seen" : "No incidents";
	return [
		state === "online" || state === "offline" ? `${none} so far` : none,
		...(blinded ? ["This is not an all-clear: at times in this drive, the camera could not see the road."] : []),
		`Nothing broke these rules: ${rules.flatMap(({ name, blind }) => (blind ? [] : name)).join("; ")}.`,
		...(gaps > 0 || state === "failed" || state === "unfinished" ? ["Part of this drive was not looked at."] : []),
	];
}
