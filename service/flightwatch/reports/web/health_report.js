// The report of `flightwatch health`: one vehicle after another, those with a finding first.

const FEW_FLIGHTS = 5;
const record = [...document.querySelectorAll("script.flight")].map((node) => JSON.parse(node.textContent));
const vehicles = [...groupBy(record, (flight) => flight.vehicle).values()];
const standing = (flights) => flights[flights.length - 1].findings;
vehicles.sort((one, other) => standing(other).length - standing(one).length);

function flightTable(flights) {
  const rows = flights.map(({ number, file, started_utc, airborne_s, findings, alarms, repairs }) => [
    [`${number}`, file && el("small", breakable(file))],
    started_utc && date(started_utc),
    el("span.time", duration(airborne_s)),
    findings.length && findings.map(({ message }) => el("p", message)),
    alarms.length && alarms.map((message) => el("p", message)),
    repairs.join(", "),
  ]);
  return table(["Flight", "Date", "Airborne", "Findings", "Alarms", "Repaired before it"], rows.reverse());
}

function vehicleView(flights) {
  const [findings, last, banner] = [standing(flights), flights[flights.length - 1], el(".banner")];
  const notes = [...findings.map(({ message }) => message), ...last.alarms.map((message) => `Alarm in the last flight: ${message}`)];
  const name = /^[0-9a-f]{16,}$/i.test(last.vehicle) ? `Board ${last.vehicle.match(/.{1,8}/g).join(" ")}` : last.vehicle;
  const summary = `${name}, after ${counted(flights.length, "flight")}`;
  const state = notes.length ? "inspect" : "steady";
  const troubled = flights.slice(0, -1).filter((flight) => flight.findings.length || flight.alarms.length).length;
  if (troubled && state === "steady") notes.push(`${counted(troubled, "earlier flight")} had a finding or an alarm.`);
  if (flights.length < FEW_FLIGHTS) notes.push("With so few flights there is little to compare.");
  showBanner(banner, { state, summary, notes });
  return [
    banner,
    el("main", section("Vitals", "", el(".card", trendView(flights, findings))), section("Flights", "newest first", flightTable(flights))),
  ];
}

document.title = "Health record · flightwatch";
document.body.append(
  el("header", masthead("Health record", counted(vehicles.length, "vehicle"), counted(record.length, "flight"))),
  ...(record.length ? vehicles.flatMap(vehicleView) : [el("main", section("No flight is on record", ""))]),
  writtenFooter(),
);
