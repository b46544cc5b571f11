// One drive's page. It ties the player to the screen, the timeline, the route and the lists.

import { addressedMoment, momentAddress } from "./address.js";
import { Controls } from "./controls.js";
import { fillFigures, fillSentences, fromTemplate, part, write } from "./dom.js";
import { Feed } from "./feed.js";
import { IncidentList } from "./incidents.js";
import { Inspector } from "./inspector.js";
import { RouteView } from "./route.js";
import { Screen } from "./screen.js";
import { get, reasonOf } from "./server.js";
import { caveatsOf, figuresOf } from "./summary.js";
import { TimelineView } from "./timeline.js";
import { cameraInWords, dateInWords } from "./words.js";

/** Browsers refuse to change an address much more often. */
const addressEvery = 400;
const retryMilliseconds = 2000;

export class DriveView {
	root = fromTemplate("drive");
	/** @type {Timeline} */
	timeline = { incidents: [], gaps: [], blind: [], tubes: [] };
	/** The moment that was last gone to. @type {import("./address.js").Moment | undefined} */
	moment;
	inspector = new Inspector(this.root, () => this.#screen.repaint());
	#incidents = new IncidentList(part(this.root, "#incidents-panel"));
	#route = new RouteView(part(this.root, ".route"), (offset) => this.player.seek(offset));
	/** @type {RoadEvent | null | undefined} */
	#inspected = null;
	#problem = "";
	#retry = 0;
	#animation = 0;
	#screen;
	#feed;
	#controls;
	#timer;

	/** @param {Drive} drive */
	constructor(drive) {
		this.drive = drive;
		this.#screen = new Screen(part(this.root, ".screen"), drive, (tube) => this.#press(tube));
		this.player = this.#screen.player;
		this.frames = this.#screen.frames;
		this.lanes = new TimelineView(part(this.root, ".timeline"), this.player, drive.id);
		this.#feed = new Feed(part(this.root, "#events-panel"), drive.id, () => this.player.offset);
		this.#controls = new Controls(this);
		this.#timer = setInterval(() => {
			this.player.tick(); // a hidden tab draws no frames, but its video plays on
			this.nameMoment();
		}, addressEvery);
		this.#animate();
		this.#load();
	}

	close() {
		clearInterval(this.#timer);
		clearTimeout(this.#retry);
		cancelAnimationFrame(this.#animation);
		this.#controls.close();
		this.#screen.close();
		this.root.remove();
	}

	/** @param {import("./address.js").Moment} moment */
	go(moment) {
		const { offset, tube, play } = moment;
		this.moment = moment;
		this.player.seek(offset);
		this.player.play(Boolean(play));
		this.inspector.choose(tube);
		this.nameMoment();
		if (play) part(this.root, ".screen").scrollIntoView({ block: "nearest" });
	}

	/** Keeps the address on the moment that is shown. */
	nameMoment() {
		if (addressedMoment()?.drive !== this.drive.id) return;
		const address = momentAddress({ drive: this.drive.id, offset: this.player.offset, tube: this.inspector.tube });
		if (address !== location.hash) history.replaceState(null, "", address);
	}

	/** @param {Drive} drive */
	update(drive) {
		const old = this.drive;
		this.drive = drive;
		if (drive.events === old.events && drive.state === old.state) return;
		this.player.length = drive.length;
		this.frames.grewFrom(old.length);
		this.#feed.refresh();
		this.#load();
	}

	async #load() {
		const { drive, root } = this;
		write(part(root, ".name"), drive.source);
		write(part(root, ".when"), drive.time ? dateInWords(drive.time) : "");
		write(part(root, ".camera"), drive.camera ? cameraInWords(drive.camera) : "");
		fillFigures(part(root, ".figures"), figuresOf(drive));
		fillSentences(part(root, ".caveats"), caveatsOf(drive));
		write(part(root, "#incidents-tab .count"), drive.incidents > 0 ? String(drive.incidents) : "");
		this.#feed.know([drive]);
		try {
			const [timeline, route] = await Promise.all([get("timeline", { drive: drive.id }), get("route", { drive: drive.id })]);
			if (this.drive.events !== drive.events) return; // a newer answer is on its way
			this.timeline = timeline;
			this.lanes.show(timeline);
			this.#route.show(route, timeline.incidents);
			this.#incidents.show(timeline.incidents, drive);
			this.#problem = "";
		} catch (error) {
			this.#problem = `The timeline is missing. ${reasonOf(error)}`;
			clearTimeout(this.#retry);
			if (root.isConnected) this.#retry = setTimeout(() => this.#load(), retryMilliseconds);
		}
		this.#screen.repaint();
	}

	/** @param {number} tube */
	#press(tube) {
		if (tube) this.#controls.openTab("seen-tab");
		this.player.play(!tube && !this.player.playing);
		if (tube) this.inspector.choose(tube);
	}

	#animate() {
		this.#animation = requestAnimationFrame(() => this.#animate());
		const { player } = this;
		player.tick();
		if (!this.#screen.update(this.timeline, { chosen: this.inspector.tube, problem: this.#problem })) return;

		const { frame } = this.#screen;
		if (frame !== this.#inspected) {
			this.#inspected = frame;
			this.inspector.show(frame?.objects, this.drive.setup?.threshold ?? null);
			this.#route.follow(frame?.position);
		}
		this.lanes.follow(this.inspector.tube);
		this.#incidents.highlight(player.offset);
		this.#controls.show(frame);
	}
}
