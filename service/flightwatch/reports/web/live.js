// The live page. It asks for /status once a second, and hears of alerts from /alerts/stream.

const POLL_MS = 1000;
const LOST_AFTER_MS = 3500;
const SLOW_REQUEST_MS = 20000;
const TRACE_S = 120;
const LISTED_ALERTS = 50;
const EVIDENCE_EVERY_MS = 10000; // a set of plots is the one large thing that crosses the link

const header = el("header");
const banner = el(".banner");
const problems = el("ul.problems");
const tileGrid = el(".tiles");
const alertList = el(".alerts");
const footer = el("footer");
const tiles = new Map();
const cards = new Map();

let status = null;
let heardAt = null;
let failure = "";
let stream = null;
let traces = { times_s: [], scores: {} };

async function get(path, timeout = SLOW_REQUEST_MS) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeout);
  try {
    const response = await fetch(path, { signal: abort.signal });
    if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
    return await response.json();
  } finally {
    clearTimeout(timer);
  }
}

class AlertCard {
  constructor() {
    this.summary = el("summary");
    this.body = el(".evidence");
    this.node = el("details.alert", this.summary, this.body);
    this.node.addEventListener("toggle", () => this.loadEvidence());
    this.loadedAt = -Infinity;
  }

  show(alert) {
    this.alert = alert;
    this.stale = true;
    this.node.className = `alert ${alert.severity} ${alert.ended_s === null ? "active" : "ended"}`;
    this.summary.replaceChildren(...alertSummary(alert, "active"));
  }

  async loadEvidence() {
    if (!this.node.open || !this.stale || performance.now() - this.loadedAt < EVIDENCE_EVERY_MS) return;
    [this.stale, this.loadedAt] = [false, performance.now()];
    try {
      this.body.replaceChildren(...evidenceView(await get(`alerts/${encodeURIComponent(this.alert.id)}`)));
    } catch {
      this.stale = true;
    }
  }
}

function activeAlerts() {
  return [...cards.values()].map((card) => card.alert).filter((alert) => alert.ended_s === null);
}

function showAlert(alert) {
  let card = cards.get(alert.id);
  if (!card) {
    card = new AlertCard();
    card.node.open = isAlarm(alert) && alert.ended_s === null && !alertList.querySelector(".active[open]");
    cards.set(alert.id, card);
    alertList.prepend(card.node);
  }
  card.show(alert);
  const ended = [...cards.values()].filter((other) => other.alert.ended_s !== null);
  for (const oldest of ended.slice(0, -LISTED_ALERTS)) {
    oldest.node.remove();
    cards.delete(oldest.alert.id);
  }
}

// Changes are held back until the list has come, so that the list cannot undo a newer one.
function follow() {
  stream?.close();
  const source = (stream = new EventSource("alerts/stream"));
  let held = [];
  for (const change of ["opened", "updated", "closed"]) {
    source.addEventListener(change, (event) => {
      const alert = JSON.parse(event.data);
      if (held) return held.push(alert);
      showAlert(alert);
      if (change !== "updated") poll();
    });
  }
  source.onerror = () => source.close(); // the next poll that succeeds starts afresh
  source.onopen = async () => {
    try {
      const paths = ["alerts?active=true", `alerts?limit=${LISTED_ALERTS}`, "scores"];
      const [active, newest, scores] = await Promise.all(paths.map((path) => get(path)));
      if (source !== stream) return;
      const listed = new Map([...active.alerts, ...newest.alerts, ...held].map((alert) => [alert.id, alert]));
      for (const [id, card] of cards) if (!listed.has(id) && cards.delete(id)) card.node.remove();
      listed.forEach(showAlert);
      [traces, held] = [scores, null];
      draw();
    } catch {
      source.close();
    }
  };
}

function isScored(watch) {
  return watch.applies && ["watched", "degraded"].includes(watch.state);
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
  traces.times_s = [...kept(traces.times_s), now];
}

function isLost() {
  return heardAt === null ? Boolean(failure) : performance.now() - heardAt > LOST_AFTER_MS;
}

async function poll() {
  try {
    const answer = await get("status", LOST_AFTER_MS);
    if (!stream || stream.readyState === EventSource.CLOSED || isLost()) follow();
    [status, heardAt, failure] = [answer, performance.now(), ""];
    extendTraces();
    for (const card of cards.values()) card.loadEvidence();
  } catch (error) {
    failure = error.status === 401 ? "The token was refused: open the link again" : "No answer from flightwatch";
  }
  draw();
}

function lostSummary() {
  const cause = failure || "No answer from flightwatch";
  if (heardAt === null) return `${cause}.`;
  const age = duration((performance.now() - heardAt) / 1000);
  return `${cause}. Last heard ${age} ago, when the state was ${STATES[status.state][0].toLowerCase()}.`;
}

function draw() {
  const lost = isLost();
  const state = lost ? "lost" : status?.state || "connecting";
  showBanner(banner, state, lost ? lostSummary() : status?.summary || "Waiting for flightwatch");
  document.title = [STATES[state][0], status?.vehicle, "flightwatch"].filter(Boolean).join(" · ");
  document.body.classList.toggle("stale", lost);
  if (!status) return;

  const { flight, link } = status;
  const phase = flight && (flight.airborne ? "Airborne" : flight.armed ? "Armed" : "On the ground");
  const now = flight && link.up && !lost ? [flight.mode, phase, `${flight.time_s.toFixed(0)} s`] : [];
  header.replaceChildren(...masthead(status.vehicle, flight?.firmware, ...now));
  const troubles = Object.values(status.problems);
  fill(problems, troubles.join(), () => troubles.map((text) => el("li", icon("info"), text)));
  const loss = (100 * link.lost_messages) / (link.messages + link.lost_messages || 1);
  footer.textContent = `Telemetry ${link.up ? "up" : "down"}, ${loss.toFixed(1)} % lost · bundle ${status.bundle} · flightwatch ${status.version}`;

  const active = activeAlerts();
  for (const [name, watch] of Object.entries(status.subsystems)) {
    if (!tiles.has(name)) tileGrid.append(tiles.set(name, new Tile(name, TRACE_S)).get(name).node);
    const tileState = lost ? "unknown" : subsystemState(name, watch, active);
    const peaks = alarmsOf(name, active).map((alert) => alert.score);
    const score = isScored(watch) && !lost ? Math.max(watch.score, ...peaks) : null;
    tiles.get(name).show(tileState, score, lost ? "" : watch.reason, traces.times_s, traces.scores[name] || []);
  }
}

history.replaceState(null, "", location.pathname); // the token is in a cookie now, and need not be on show
banner.setAttribute("role", "alert");
header.append(...masthead());
document.body.append(
  header,
  banner,
  problems,
  el("main.columns", section("Subsystems", "last 2 min; dashes mark the threshold", tileGrid), section("Alerts", "", alertList)),
  footer,
);
draw();
poll();
setInterval(() => document.hidden || poll(), POLL_MS);
setInterval(draw, POLL_MS / 2);
document.addEventListener("visibilitychange", () => document.hidden || poll());
