// One drive's page. It ties the player to the screen, the timeline, the route and the lists.

import { addressedMoment, momentAddress } from "./address.js";
import { Controls } from "./controls.js";
import { fillFigures, fillSentences, fromTemplate, part, write } from "./dom.js";
import { Feed } from "./feed.js";
import { Frames } from "./frames.js";
import { IncidentList, shapeOf } from "./incidents.js";
import { Inspector } from "./inspector.js";
import { Player } from "./player.js";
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
	inspector = new Inspector(this.root, () => this.#repaint());
	#incidents = new IncidentList(part(this.root, "#incidents-panel"), 500);
	#screen = new Screen(part(this.root, ".screen"), (tube) => this.#press(tube));
	#route = new RouteView(part(this.root, ".route"), (offset) => this.player.seek(offset));
	/** What was last painted, so that a paused page does no work. */
	#painted = "";
	/** @type {RoadEvent | null | undefined} */
	#inspected = null;
	#problem = "";
	#retry = 0;
	#animation = 0;
	#feed;
	#controls;
	#timer;

	/** @param {Drive} drive */
	constructor(drive) {
		this.drive = drive;
		this.player = new Player(part(this.root, ".stage"), drive);
		this.frames = new Frames(drive.id, () => this.#repaint());
		this.lanes = new TimelineView(part(this.root, ".timeline"), this.player, drive.id);
		this.#feed = new Feed(part(this.root, "#events-panel"), drive.id, () => this.player.offset);
		this.#controls = new Controls(this);
		new ResizeObserver(() => this.#repaint()).observe(part(this.root, ".stage"));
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
		this.player.close();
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
			this.#incidents.show(timeline.incidents, [drive]);
			this.#problem = "";
		} catch (error) {
			this.#problem = `The timeline is missing. ${reasonOf(error)}`;
			clearTimeout(this.#retry);
			if (root.isConnected) this.#retry = setTimeout(() => this.#load(), retryMilliseconds);
		}
		this.#repaint();
	}

	/** @param {number} tube */
	#press(tube) {
		if (tube) this.#controls.openTab("seen-tab");
		this.player.play(!tube && !this.player.playing);
		if (tube) this.inspector.choose(tube);
	}

	#repaint() {
		this.#painted = "";
	}

	#animate() {
		this.#animation = requestAnimationFrame(() => this.#animate());
		const { player } = this;
		player.tick();
		const frames = this.frames.near(player.shot?.offset ?? player.offset);
		const state = [
			player.offset,
			player.shot?.offset,
			Boolean(player.shot?.picture),
			player.playing,
			player.waiting,
			player.problem,
			this.frames.problem,
		].join();
		if (state === this.#painted) return;
		this.#painted = state;

		const picture = player.shot?.picture;
		const screen = part(this.root, ".screen");
		screen.style.setProperty("--shape", String(picture ? picture.displayWidth / picture.displayHeight : shapeOf(this.drive)));
		screen.ariaBusy = String(player.waiting || !frames);
		write(part(screen, ".overlay"), [player.problem, this.frames.problem, this.#problem].filter(Boolean).join(" "));
		if (player.shot) this.#screen.paint(player.shot, frames ?? [], this.timeline, this.inspector.tube);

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
