// The live page. It asks for /status once a second.

const POLL_MS = 1000;
const LOST_AFTER_MS = 3500;
const LISTS_EVERY_MS = 60000;
const TRACE_S = 120;

let status = null;
let heardAt = null;
let failure = "";
let traces = { times_s: [], scores: {}, window_scores: [] };
let listed = { at: -Infinity, phase: "" };

const axis = new TimeAxis();
const lately = () => [-TRACE_S, 0].map((before) => (traces.times_s[traces.times_s.length - 1] ?? 0) + before);
const header = el("header");
const banner = el(".banner");
const problems = el("ul.problems");
const tileGrid = el(".tiles");
const tiles = new Map();
const network = new WindowScore(axis, lately);
const alerts = new AlertList(poll);
const recordings = new RecordingList();
const health = new HealthSection();
const subsystems = section("Subsystems", "last 2 min; dashes mark the threshold", tileGrid, network.node);
const main = el("main", el(".columns.judged", subsystems, alerts.node), health.node, recordings.node);
const footer = el("footer");

function isScored(watch) {
  return watch.applies && ["watched", "degraded"].includes(watch.state) && status.flight.airborne;
}

function extendTraces() {
  const now = status.flight?.time_s;
  const last = traces.times_s[traces.times_s.length - 1];
  if (now === undefined || now === last) return;
  const oldest = now < last ? -1 : traces.times_s.findIndex((time) => time > now - TRACE_S);
  const kept = (series) => (oldest < 0 ? [] : series.slice(oldest));
  for (const [name, watch] of Object.entries(status.subsystems)) {
    const earlier = traces.scores[name] || traces.times_s.map(() => null);
    traces.scores[name] = [...kept(earlier), isScored(watch) ? watch.score : null];
  }
  traces.window_scores = [...kept(traces.window_scores), status.flight.window_score];
  traces.times_s = [...kept(traces.times_s), now];
}

function isLost() {
  return heardAt === null ? Boolean(failure) : performance.now() - heardAt > LOST_AFTER_MS;
}

// These change when a flight begins or ends, and seldom otherwise.
function loadLists() {
  const phase = `${status.flight?.armed} ${status.flight?.airborne}`;
  if (phase === listed.phase && performance.now() - listed.at < LISTS_EVERY_MS) return;
  listed = { at: performance.now(), phase };
  recordings.load().catch(() => (listed.phase = ""));
}

async function poll() {
  try {
    const answer = await get("status", LOST_AFTER_MS);
    if (!alerts.isFollowing || (heardAt !== null && isLost())) {
      alerts.follow();
      get("scores").then((scores) => (traces = scores), () => {});
    }
    [status, heardAt, failure] = [answer, performance.now(), ""];
    extendTraces();
    alerts.loadEvidence();
    health.show(status.health);
    loadLists();
  } catch (error) {
    failure = error.status === 401 ? "The token was refused: reload the page to give it again" : "No answer from flightwatch";
  }
  draw();
}

function lostSummary() {
  const cause = failure || "No answer from flightwatch";
  if (heardAt === null) return `${cause}.`;
  const age = duration((performance.now() - heardAt) / 1000);
  return `${cause}. Last heard ${age} ago, when the state was ${STATES[status.state][0].toLowerCase()}.`;
}

// A subsystem is as bad as its worst alarm, and otherwise only as good as its coverage.
function tileState(name, watch) {
  const covered = watch.state === "watched" && !status.flight.airborne ? "ready" : watch.state;
  return alarmState(name, alerts.active) || (watch.applies ? covered : "absent");
}

function drawTiles(lost) {
  const trace = (scores = []) => withGaps([traces.times_s, scores]);
  for (const [name, watch] of Object.entries(status.subsystems)) {
    if (!tiles.has(name)) tileGrid.append(tiles.set(name, new Tile(name, axis, lately)).get(name).node);
    tiles.get(name).show({
      state: lost ? "unknown" : tileState(name, watch),
      score: isScored(watch) && !lost ? watch.score : null,
      reason: lost ? "" : whyAndRemedy(watch),
      data: trace(traces.scores[name]),
      sensitivity: status.sensitivity,
    });
  }
  for (const [name, tile] of tiles) tile.node.hidden = !status.subsystems[name];
  network.node.hidden = !status.flight;
  network.show(lost ? null : (status.flight?.window_score ?? null), status.flight?.windows_scored, trace(traces.window_scores));
}

function draw() {
  const lost = isLost();
  const verdict = lost ? { state: "lost", summary: lostSummary() } : status || { state: "connecting", summary: "Waiting for flightwatch" };
  showBanner(banner, verdict);
  document.title = [STATES[verdict.state][0], status?.vehicle, "flightwatch"].filter(Boolean).join(" · ");
  document.body.classList.toggle("stale", lost);
  if (!status) return;

  const { flight, link: stats } = status;
  const phase = flight && (flight.airborne ? "Airborne" : flight.armed ? "Armed" : "On the ground");
  const now = flight && stats.up && !lost ? [flight.mode, phase, `${flight.time_s.toFixed(0)} s`] : [];
  header.replaceChildren(...masthead(status.vehicle, flight?.firmware, ...now));
  const troubles = Object.values(status.problems);
  fill(problems, troubles.join(), () => troubles.map((text) => el("li", icon("info"), text)));
  const loss = (100 * stats.lost_messages) / (stats.messages + stats.lost_messages || 1);
  const telemetry = lost ? "unknown" : `${stats.up ? "up" : "down"}, ${loss.toFixed(1)} % lost`;
  footer.textContent = `Telemetry ${telemetry} · bundle ${status.bundle} · flightwatch ${status.version}`;
  main.classList.toggle("alarmed", alerts.active.some(isAlarm));
  drawTiles(lost);
}

history.replaceState(null, "", location.pathname); // the token is in a cookie now, and need not be on show
banner.setAttribute("role", "alert");
header.append(...masthead());
network.node.hidden = true;
document.body.append(header, banner, problems, main, footer);
draw();
poll();
setInterval(() => document.hidden || poll(), POLL_MS);
setInterval(draw, POLL_MS / 2);
document.addEventListener("visibilitychange", () => document.hidden || poll());
