// The report. With several flights it opens on their table, and the address's fragment picks one.

const STEP_ZOOM_S = 6;
const page = el("");
const flights = [...document.querySelectorAll("script.row")]
  .map((node) => ({ ...JSON.parse(node.textContent), details: node.nextElementSibling }))
  .map((flight) => ({ ...flight, state: flight.state === "not_watching" ? "not_watched" : flight.state }))
  .sort((one, other) => WORST_FIRST.indexOf(one.state) - WORST_FIRST.indexOf(other.state) || (other.peak || 0) - (one.peak || 0))
  .map((flight, index) => ({ ...flight, number: index + 1 }));
const fleet = (flights.length > 1 || ABOUT.skipped.length > 0) && new FleetTable(flights);

function storyList(story, axis) {
  const step = ({ time_s, kind, title, detail }) => {
    const zoom = () => axis.zoomTo([time_s - STEP_ZOOM_S, time_s + STEP_ZOOM_S]);
    return el(`li.${kind}`, button(seconds(time_s), zoom), el("", el("strong", title), " ", detail));
  };
  return el("ol.card.story", story.map(step));
}

function coverageState(watch, shortfall) {
  if (!shortfall) return "watched";
  if (shortfall.share > 0) return "partial";
  return watch.state === "watched" ? "not_watched" : watch.state;
}

function percent(share) {
  return `${Math.floor(100 * share)} %`;
}

function subsystemTile(flight, details, plots, name) {
  const [watch, shortfall, scores] = [details.coverage[name], details.shortfalls[name], details.scores[name]];
  const covered = !watch.applies ? "absent" : flight.flight_s ? coverageState(watch, shortfall) : "not_watched";
  const state = alarmState(name, details.alerts) || covered;
  const isScored = scores.some((score) => score !== null) && !["absent", "not_watched", "muted"].includes(state);
  const tile = new Tile(name, plots.axis, plots.extent);
  const reason = shortfall?.share ? `Watched for ${percent(shortfall.share)} of the flight` : sentence(shortfall?.watch.reason || "");
  tile.show({ state, score: isScored ? largest(scores) : null, reason, data: plots.scores(scores), sensitivity: ABOUT.sensitivity });
  return tile.node;
}

function alertCard(alert, axis, open) {
  const summary = el("summary", alertSummary(alert, "not known to be over"));
  return Object.assign(el(`details.alert.${alert.severity}`, summary, el(".evidence", evidenceView(alert, axis))), { open });
}

function shortfallTable(flight, { coverage, shortfalls }) {
  if (!flight.flight_s) return el("p.card", "Everything: there was no flight.");
  const rows = Object.entries(shortfalls).map(([name, shortfall]) => [
    subsystemName(name),
    badge(coverageState(coverage[name], shortfall)),
    percent(shortfall.share),
    sentence(shortfall.watch.reason),
    sentence(shortfall.watch.remedy) || (shortfall.watch.lacking.length && "Run flightwatch inspect, which says what to log"),
  ]);
  if (!rows.length) return el("p.card", "Every subsystem that this vehicle has was watched for the flight that was recorded.");
  return table(["Subsystem", "State", "Watched for", "Why", "Remedy"], rows);
}

function flightDetails(flight, details) {
  const plots = new FlightPlots(details);
  const rank = (alert) => 2 * (isAlarm(alert) && alert.raised_s === flight.alarm_s) + isAlarm(alert);
  const alerts = [...details.alerts].sort((one, other) => rank(other) - rank(one));
  const cards = alerts.map((alert, index) => alertCard(alert, plots.axis, index === 0 && isAlarm(alert)));
  const tiles = Object.keys(details.coverage).map((name) => subsystemTile(flight, details, plots, name));
  const network = new WindowScore(plots.axis, plots.extent);
  network.show(largest(details.window_scores, null), details.windows_scored, plots.scores(details.window_scores));
  const warnings = details.autopilot_warnings.map(({ text, first_s, last_s, count }) => [
    el("span.time", seconds(first_s)),
    text,
    count > 1 && `${count} times, until ${seconds(last_s)}`,
  ]);
  const whole = [...details.panels.map((panel) => plots.panel(panel)), details.ground_track && plots.groundTrack()].filter(Boolean);
  return el(
    plots.alarms.length ? "main.alarmed" : "main",
    el(
      ".columns",
      details.story.length && section("What happened", "", storyList(details.story, plots.axis)),
      details.times_s.length > 1 && section("Timeline", PLOT_HELP, plots.timeline()),
    ),
    el(
      ".columns.judged",
      section("Subsystems", "peak score; dashes mark the threshold", el(".tiles", tiles), network.node),
      cards.length && section("Alerts", "", el(".alerts", cards)),
    ),
    whole.length && section("The whole flight", "", el(".card.figures", whole)),
    section("What could not be watched", "", shortfallTable(flight, details)),
    warnings.length && section("The autopilot's own warnings", "", table(["Time", "Text", "Repeated"], warnings)),
  );
}

function flightPage(flight) {
  const details = JSON.parse(flight.details.textContent);
  const banner = el(".banner");
  showBanner(banner, flight);
  const facts = details ? [flight.vehicle, flight.firmware, flight.started_utc && date(flight.started_utc), `${duration(flight.flight_s)} airborne`] : [];
  return [el("header", masthead(fleet && link("#", "‹ All flights"), flight.file, ...facts)), banner, details ? flightDetails(flight, details) : ""];
}

function draw() {
  const flight = flights[fleet ? location.hash.slice(1) - 1 : 0];
  document.title = `${flight ? flight.file : `${flights.length} flights`} · flightwatch`;
  showAll.click();
  page.replaceChildren(...(flight ? flightPage(flight) : fleet.nodes));
  scrollTo(0, 0);
}

document.body.append(page, writtenFooter("Times count from the start of each recording"));
addEventListener("hashchange", draw);
draw();
