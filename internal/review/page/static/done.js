// What the inbox says when it has nothing to show. It is an all-clear only if every drive was watched, and seen whole.

import { timesOf } from "./filters.js";
import { get, reasonOf } from "./server.js";
import { count, durationInWords } from "./words.js";

/** Failed runs are looked for among this many of the newest drives. */
const mostDrives = 500;

/**
 * What was looked at, and each reason to doubt that nothing else happened.
 * @param {Record<string, string>} choices
 * @returns {Promise<{covered: string, doubts: string[]}>}
 */
export async function coverageOf({ vehicle = "", day }) {
	const times = timesOf(day);
	try {
		/** @type {[Fleet, Library]} */
		const [fleet, { drives, older }] = await Promise.all([get("fleet", times), get("drives", { newest: mostDrives, vehicle })]);
		const vehicles = fleet.vehicles.filter(({ name }) => !vehicle || name === vehicle);
		if (vehicles.length === 0)
			return { covered: "", doubts: [vehicle || day ? "No drive matches these filters." : "There are no drives."] };

		/** @param {"drives" | "seconds" | "unwatched" | "blind" | "unseen"} figure */
		const sum = (figure) => vehicles.reduce((total, row) => total + row[figure], 0);
		const { since = -Infinity, until = Infinity } = times;
		const inPeriod = drives.filter(({ time }) => since <= (time ?? 0) && (time ?? 0) < until);
		/** @param {(drive: Drive) => unknown} test */
		const those = (test) => inPeriod.filter(test).length;
		const failed = those(({ state }) => state === "failed" || state === "unfinished");
		const lacking = those(({ setup }) => setup?.watch?.some(({ blind }) => blind));
		const running = those(({ state }) => state === "online" || state === "offline");
		const doubts = [
			sum("unwatched") && `No rule was watched in ${count(sum("unwatched"), "drive")}. Run again with --safety, or with --watch FILE.`,
			failed && `${count(failed, "drive")} failed, or stopped before the end.`,
			sum("blind") && `The camera could not see the road for ${durationInWords(sum("blind"))}.`,
			sum("unseen") && `Gaps left ${durationInWords(sum("unseen"))} not looked at.`,
			lacking && `Some rules could not fire in ${count(lacking, "drive")}, for lack of what they need.`,
			running && `More may come from ${count(running, "drive")} still being read.`,
		];
		const limit = older > 0 ? ` Only the newest ${mostDrives} drives were checked for failures.` : "";
		return {
			covered: `This covers ${count(sum("drives"), "drive")} of ${count(vehicles.length, "vehicle")}, ${durationInWords(sum("seconds"))} in all.${limit}`,
			doubts: doubts.flatMap((doubt) => doubt || []).map(String),
		};
	} catch (error) {
		return { covered: "", doubts: [`What was looked at is not known. ${reasonOf(error)}`] };
	}
}
