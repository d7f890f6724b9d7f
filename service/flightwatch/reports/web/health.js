// One vehicle's health record: a plot for each family of vitals, with a line for each part and a point for each flight.

const DOTTED_FLIGHTS = 60;
const WORKINGS = ["yaw_uncertainty", "yaw_per_drag"]; // kept to judge other vitals by
const WHOLE_NUMBERS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function findingList(findings) {
  return findings.length && el("ul.findings", findings.map(({ message }) => el("li", icon("inspect"), message)));
}

function familyOf(vital) {
  return vital.split(".")[0];
}

// Scatter of a hundredth should not fill the plot as a fault would.
function trendRange(least, most) {
  const margin = Math.max(0.05 * Math.abs(most) - (most - least), 0) / 2;
  return padded(least - margin, most + margin);
}

function trendFigure(flights, axis, names, blamed) {
  const family = familyOf(names[0]);
  const { label = family, unit: si = "" } = ABOUT.vitals[family] || {};
  const { unit, factor, offset } = familiar(si);
  const lines = names.map((name, place) => ({
    name: name.slice(family.length + 1),
    colour: COLOURS[place % COLOURS.length],
    width: blamed.includes(name) ? 3 : 1.4,
    points: { show: flights.length <= DOTTED_FLIGHTS, size: 5, fill: COLOURS[place % COLOURS.length] },
  }));
  const columns = names.map((name) => flights.map(({ vitals }) => (name in vitals ? vitals[name] * factor + offset : null)));
  const marks = painter(({ ctx, height, x }) => {
    for (const { number, alarms, repairs } of flights) {
      if (alarms.length) rule(ctx, [x(number), 0], [x(number), height], ALARM);
      if (repairs.length) rule(ctx, [x(number - 0.5), 0], [x(number - 0.5), height], COLOURS[2], [4, 3]);
    }
  });
  const plot = linePlot({
    label: `${label} in ${unit}`,
    axis,
    unit,
    data: [flights.map((flight) => flight.number), ...columns],
    lines,
    extent: () => [flights[0].number - 0.5, flights[flights.length - 1].number + 0.5],
    height: 150,
    range: trendRange,
    ticks: { incrs: WHOLE_NUMBERS, space: 76 },
    under: [marks],
  });
  const node = figure(label, unit, plot, lines);
  node.classList.toggle("inspect", names.some((name) => blamed.includes(name)));
  return node;
}

// What has a finding comes first.
function trendView(flights, findings) {
  const dayOf = (number) => flights.find((flight) => flight.number === number)?.started_utc?.slice(0, 10);
  const axis = new TimeAxis({
    tick: (number) => `flight ${number}`,
    label: (place) => [`Flight ${Math.round(place)}`, dayOf(Math.round(place))].filter(Boolean).join(", "),
    leastSpan: 2,
  });
  const blamed = findings.map((finding) => finding.vital);
  const names = [...new Set(flights.flatMap((flight) => Object.keys(flight.vitals)))].filter((name) => !WORKINGS.includes(familyOf(name))).sort(COLLATOR.compare);
  const order = [...blamed.map(familyOf), ...Object.keys(ABOUT.vitals), ...names.map(familyOf)];
  const families = [...groupBy(names, familyOf)].sort(([one], [other]) => order.indexOf(one) - order.indexOf(other));
  if (!families.length) return el("p.quiet", "No flight was steady for long enough to measure anything.");
  const key = legend(
    flights.some((flight) => flight.alarms.length) && ["raised", "a flight with an alarm"],
    flights.some((flight) => flight.repairs.length) && ["repair", "repair"],
    ["none", PLOT_HELP],
  );
  return el(".trends", el(".figures", families.map(([, parts]) => trendFigure(flights, axis, parts, blamed))), key);
}

// The live page's section. The trends are fetched while they are unfolded, and again when the record changes.
class HealthSection {
  constructor() {
    [this.findings, this.summary, this.body] = [el(""), el("summary"), el(".evidence")];
    this.trends = el("details.record", this.summary, this.body);
    this.node = Object.assign(section("Health record", "", this.findings, this.trends), { hidden: true });
  }

  async show(health) {
    this.node.hidden = !health;
    if (!health) return;
    const key = JSON.stringify(health);
    fill(this.findings, key, () => [findingList(health.findings)]);
    fill(this.summary, key, () => [`Trends over ${counted(health.flights, "flight")}${health.findings.length ? "" : ", with no finding"}`]);
    if (!this.trends.open || this.loaded === key) return;
    this.loaded = key;
    try {
      const { flights } = await get(`health/flights?${new URLSearchParams({ vehicle: health.vehicle, limit: DOTTED_FLIGHTS })}`);
      this.body.replaceChildren(trendView(flights, health.findings));
    } catch {
      this.loaded = null;
    }
  }
}
