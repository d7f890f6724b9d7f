// The report. With several flights it opens on their table, and the address's fragment picks one.

const report = JSON.parse(document.getElementById("data").textContent);
const page = el("");

function shownState(flight) {
  return flight.state === "not_watching" ? "not_watched" : flight.state;
}

function link(fragment, words) {
  return Object.assign(el("a", words), { href: `#${fragment}` });
}

function table(headings, rows) {
  const row = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  return el(".scroll", el("table", el("thead", row("th", headings)), el("tbody", rows.map((cells) => row("td", cells)))));
}

function unwatched(flight) {
  const gaps = Object.entries(flight.coverage || {}).filter(([, watch]) => watch.applies);
  return gaps.filter(([, watch]) => !["watched", "degraded"].includes(watch.state)).map(([name]) => subsystemName(name));
}

function flightTable() {
  const counts = new Map();
  for (const state of report.flights.map(shownState)) counts.set(state, (counts.get(state) || 0) + 1);
  const rows = report.flights.map((flight, index) => {
    const alarms = flight.alerts.filter(isAlarm);
    return [
      badge(shownState(flight)),
      link(index + 1, flight.file),
      flight.vehicle,
      flight.coverage && el("span.time", duration(flight.airborne_s)),
      alarms.length && el("span.time", seconds(alarms[0].raised_s)),
      flight.summary,
      unwatched(flight).join(", "),
    ];
  });
  return [
    el("header", masthead("Report", `${report.flights.length} flights`)),
    el(
      "main",
      el(".counts", [...counts].map(([state, count]) => el("", el("b", `${count}`), badge(state)))),
      section("Flights", "worst first", table(["State", "File", "Vehicle", "Airborne", "First alarm", "Finding", "Not watched"], rows)),
    ),
  ];
}

function subsystemTile(flight, name, watch) {
  const tile = new Tile(name);
  const state = subsystemState(name, watch, flight.alerts);
  const scores = flight.scores[name];
  const peaks = [...scores, ...alarmsOf(name, flight.alerts).map((alert) => alert.score)];
  const judged = flight.airborne_s > 0 && !["absent", "not_watched", "muted"].includes(state);
  const peak = judged ? peaks.reduce((most, score) => Math.max(most, score), 0) : null;
  tile.show(flight.airborne_s > 0 || state === "absent" ? state : "not_watched", peak, "", flight.times_s, scores);
  return tile.node;
}

function alertCard(alert, open) {
  const card = el(`details.alert.${alert.severity}`, el("summary", alertSummary(alert, "open to the end")), el(".evidence", evidenceView(alert)));
  return Object.assign(card, { open });
}

function coverageGaps(flight) {
  const rows = [];
  for (const [name, watch] of Object.entries(flight.coverage)) {
    const share = flight.airborne_s && Math.min((flight.watched_s[name] || 0) / flight.airborne_s, 1);
    if (!watch.applies || (watch.state === "watched" && share >= 0.95)) continue;
    const reason = watch.reason || (flight.airborne_s ? "its data was missing, or still settling, for part of the flight" : "there was no flight");
    const state = ["muted", "not_watched"].includes(watch.state) ? watch.state : share ? "degraded" : "not_watched";
    rows.push([subsystemName(name), badge(state), `${Math.round(100 * share)} %`, reason, watch.lacking.join(", ")]);
  }
  if (!rows.length) return el("p.card", "Nothing: every subsystem that this vehicle has was watched.");
  return table(["Subsystem", "State", "Of the time in the air", "Why", "Lacking"], rows);
}

function flightDetails(flight) {
  const alarmsFirst = [...flight.alerts].sort((one, other) => isAlarm(other) - isAlarm(one));
  const cards = alarmsFirst.map((alert, index) => alertCard(alert, index === 0 && isAlarm(alert)));
  const tiles = Object.entries(flight.coverage).map(([name, watch]) => subsystemTile(flight, name, watch));
  const warnings = flight.autopilot_warnings.map(([time, text]) => [seconds(time), text]);
  const key = legend(["measured", "height, m"], ["airborne", "airborne"], ["alarm", "alarm"], ["onset", "onset"], ["raised", "raised"]);
  return el(
    "main",
    flight.times_s.length > 1 && section("Timeline", "drag to zoom; double-click to go back", el(".card", timelinePlot(flight), key)),
    el(
      ".columns",
      section("Subsystems", "peak score; dashes mark the threshold", el(".tiles", tiles)),
      section("Alerts", "", el(".alerts", cards)),
    ),
    section("What could not be watched", "", coverageGaps(flight)),
    warnings.length && section("The autopilot's own warnings", "", table(["Time", "Text"], warnings)),
  );
}

function flightPage(flight) {
  const banner = el(".banner");
  showBanner(banner, shownState(flight), flight.summary);
  const back = report.flights.length > 1 && link("", "‹ All flights");
  const airborne = flight.coverage && `${duration(flight.airborne_s)} airborne`;
  return [el("header", masthead(back, flight.file, flight.vehicle, flight.firmware, airborne)), banner, flight.coverage ? flightDetails(flight) : ""];
}

function draw() {
  const flight = report.flights[report.flights.length === 1 ? 0 : location.hash.slice(1) - 1];
  document.title = `${flight ? flight.file : `${report.flights.length} flights`} · flightwatch`;
  page.replaceChildren(...(flight ? flightPage(flight) : flightTable()));
  scrollTo(0, 0);
}

document.body.append(page, el("footer", `Times count from the start of each recording · flightwatch ${report.version}`));
addEventListener("hashchange", draw);
draw();
