// The live page's alerts, by flight. It hears of changes from /alerts/stream.

const SLOW_REQUEST_MS = 20000;
const LISTED_ALERTS = 50;
const MOST_LISTED_ALERTS = 1000;
const EVIDENCE_EVERY_MS = 10000; // a set of plots is the one large thing that crosses the link
const SAME_RUN_S = 30;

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
    this.axis = new TimeAxis();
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
      this.body.replaceChildren(...evidenceView(await get(`alerts/${encodeURIComponent(this.alert.id)}`), this.axis));
    } catch {
      this.stale = true;
    }
  }
}

// Flights count from 1 again at each start of the service, and so does the time.
function isSameFlight(earlier, later) {
  if (earlier.flight !== later.flight || earlier.vehicle !== later.vehicle) return false;
  if (!earlier.raised_utc || !later.raised_utc) return later.raised_s >= earlier.onset_s;
  const start = (alert) => Date.parse(alert.raised_utc) / 1000 - alert.raised_s;
  return Math.abs(start(earlier) - start(later)) < SAME_RUN_S;
}

function flightHeading(alerts) {
  const dated = alerts.find((alert) => alert.raised_utc);
  const title = alerts[0].flight ? `Flight ${alerts[0].flight}` : "Before take-off";
  return el("h3.flight", title, el("small", dated ? date(dated.raised_utc) : "no GPS time"));
}

class AlertList {
  // `onChange` is called when an alert opens or closes.
  constructor(onChange) {
    Object.assign(this, { onChange, cards: new Map(), stream: null, limit: LISTED_ALERTS, list: el(".alerts") });
    this.older = button("Show older alerts", () => {
      this.limit = Math.min(4 * this.limit, MOST_LISTED_ALERTS);
      this.follow();
    });
    this.older.hidden = true;
    this.node = section("Alerts", "", this.list, this.older);
  }

  get isFollowing() {
    return Boolean(this.stream) && this.stream.readyState !== EventSource.CLOSED;
  }

  get active() {
    return [...this.cards.values()].map((card) => card.alert).filter((alert) => alert.ended_s === null);
  }

  loadEvidence() {
    for (const card of this.cards.values()) card.loadEvidence();
  }

  take(alert, card = this.cards.get(alert.id)) {
    if (!card) {
      card = new AlertCard();
      card.node.open = isAlarm(alert) && alert.ended_s === null && ![...this.cards.values()].some((other) => other.node.matches(".active[open]"));
    }
    this.cards.set(alert.id, card);
    card.show(alert);
  }

  // The newest flight first, and before it any that has an alarm open.
  draw() {
    const ended = [...this.cards.values()].filter((card) => card.alert.ended_s !== null);
    for (const oldest of ended.slice(0, -this.limit)) this.cards.delete(oldest.alert.id);
    const flights = [];
    for (const { alert } of this.cards.values()) {
      if (!flights.length || !isSameFlight(flights[0][0], alert)) flights.unshift([]);
      flights[0].unshift(alert);
    }
    const urgency = (alert) => (alert.ended_s === null ? 1 + isAlarm(alert) + (alert.severity === "critical") : 0);
    // Of open alarms the first leads, as in the banner.
    const byUrgency = (one, other) => urgency(other) - urgency(one) || (urgency(one) > 1 ? one.raised_s - other.raised_s : 0);
    for (const alerts of flights) alerts.sort(byUrgency);
    flights.sort((one, other) => (urgency(other[0]) > 1) - (urgency(one[0]) > 1));
    const order = flights.map((alerts) => alerts.map((alert) => alert.id)).join(";");
    fill(this.list, order, () => flights.flatMap((alerts) => [flightHeading(alerts), ...alerts.map((alert) => this.cards.get(alert.id).node)]));
  }

  // Changes are held back until the list has come, so that the list cannot undo a newer one.
  follow() {
    this.stream?.close();
    const source = (this.stream = new EventSource("alerts/stream"));
    let held = [];
    for (const change of ["opened", "updated", "closed"]) {
      source.addEventListener(change, (event) => {
        const alert = JSON.parse(event.data);
        if (held) return held.push(alert);
        this.take(alert);
        this.draw();
        if (change !== "updated") this.onChange();
      });
    }
    source.onerror = () => source.close(); // the next poll that succeeds starts afresh
    source.onopen = async () => {
      try {
        const [active, newest] = await Promise.all([get("alerts?active=true"), get(`alerts?limit=${this.limit}`)]);
        if (source !== this.stream) return;
        const older = active.alerts.filter(({ id }) => !newest.alerts.some((alert) => alert.id === id));
        const earlier = this.cards;
        this.cards = new Map();
        for (const alert of [...older, ...newest.alerts, ...held]) this.take(alert, earlier.get(alert.id));
        held = null;
        this.older.hidden = !newest.next_cursor || this.limit === MOST_LISTED_ALERTS;
        this.draw();
        this.onChange();
      } catch {
        source.close();
      }
    };
  }
}
