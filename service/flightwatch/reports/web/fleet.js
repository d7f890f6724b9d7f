// The table of flights, which sorts, filters and groups.

const WORST_FIRST = ["critical", "warning", "unreadable", "not_watched", "partial", "healthy"];

function flightDate(flight) {
  return flight.started_utc || flight.modified_utc || "";
}

function dateCell({ started_utc, modified_utc }) {
  const [day, ...time] = date(started_utc || modified_utc).split(" ");
  return [el("span.time", day), el("small", started_utc ? time.join(" ") : "file date")];
}

// Each column's cell, and what it sorts by.
const COLUMNS = {
  State: [(flight) => badge(flight.state), (flight) => WORST_FIRST.indexOf(flight.state)],
  File: [(flight) => link(`#${flight.number}`, breakable(flight.file)), (flight) => flight.file],
  Vehicle: [
    (flight) => flight.vehicle && [breakable(flight.vehicle), el("small", [flight.airframe !== "unknown" && flight.airframe, flight.firmware].filter(Boolean).join(", "))],
    (flight) => flight.vehicle,
  ],
  Date: [(flight) => flightDate(flight) && dateCell(flight), (flight) => flightDate(flight) || null],
  Airborne: [(flight) => flight.vehicle && el("span.time", duration(flight.flight_s)), (flight) => flight.flight_s],
  "Alarm at": [(flight) => flight.subsystem && el("span.time", seconds(flight.alarm_s)), (flight) => flight.alarm_s],
  Finding: [
    (flight) => [flight.summary, flight.action && el("small", sentence(flight.action)), (flight.notes || []).map((note) => el("small", note))].flat(),
    (flight) => flight.summary,
  ],
  "Not watched": [(flight) => flight.unwatched?.map(subsystemName).join(", "), (flight) => flight.unwatched?.length],
};
const GROUPINGS = {
  Nothing: () => "",
  Vehicle: (flight) => flight.vehicle || "No vehicle",
  Day: (flight) => flightDate(flight).slice(0, 10) || "No date",
  State: (flight) => STATES[flight.state][0],
  Subsystem: (flight) => (flight.subsystem ? subsystemName(flight.subsystem) : "No alarm"),
};

class FleetTable {
  constructor(flights) {
    Object.assign(this, { flights, column: "State", direction: 1, state: null, rows: el("") });
    this.search = Object.assign(el("input"), { type: "search", placeholder: "file, vehicle, date or finding", oninput: () => this.draw() });
    this.sorting = this.choice(COLUMNS, () => this.sortBy(this.sorting.value));
    this.grouping = this.choice(GROUPINGS, () => this.draw());
    const byState = groupBy(flights, (flight) => flight.state);
    this.counts = WORST_FIRST.filter((state) => byState.has(state)).map((state) =>
      Object.assign(button([el("b", `${byState.get(state).length}`), badge(state)], () => this.keepOnly(state)), { value: state }),
    );
    const controls = el(".controls", el("label", "Filter", this.search), el("label", "Sort by", this.sorting), el("label", "Group by", this.grouping));
    const skipped = ABOUT.skipped.map(([file, reason]) => [breakable(file), sentence(reason)]);
    this.nodes = [
      el("header", masthead("Report", `${flights.length} flights`, date(ABOUT.written_utc))),
      el(
        "main.fleet",
        el(".counts", this.counts),
        section("Flights", "", controls, this.rows),
        skipped.length && section("Skipped", "files that were not taken for recordings", table(["File", "Why"], skipped)),
      ),
    ];
    this.draw();
  }

  choice(options, onchange) {
    return Object.assign(el("select", Object.keys(options).map((name) => el("option", name))), { onchange });
  }

  keepOnly(state) {
    this.state = this.state === state ? null : state;
    this.draw();
  }

  sortBy(column) {
    this.direction = column === this.column ? -this.direction : 1;
    this.column = this.sorting.value = column;
    this.draw();
  }

  // Empty cells come last either way.
  compare(one, other) {
    const [a, b] = [one, other].map((flight) => COLUMNS[this.column][1](flight) ?? null);
    if (a === null || b === null) return (a === null) - (b === null);
    return this.direction * (typeof a === "string" ? COLLATOR.compare(a, b) : a - b);
  }

  isWanted(flight) {
    const { file, vehicle, airframe, firmware, summary, subsystem, notes, state } = flight;
    const text = [file, vehicle, airframe, firmware, flightDate(flight), summary, subsystem, notes, STATES[state][0]].join(" ").toLowerCase();
    return (!this.state || state === this.state) && this.search.value.toLowerCase().split(" ").every((word) => text.includes(word));
  }

  draw() {
    for (const count of this.counts) count.setAttribute("aria-pressed", count.value === this.state);
    const shown = this.flights.filter((flight) => this.isWanted(flight)).sort((one, other) => this.compare(one, other));
    const bodies = [...groupBy(shown, GROUPINGS[this.grouping.value])].map(([name, flights]) => {
      const heading = Object.assign(el("th", breakable(name), el("small", `${flights.length}`)), { colSpan: Object.keys(COLUMNS).length });
      const rows = flights.map((flight) => Object.values(COLUMNS).map(([cell]) => cell(flight)));
      return name ? [el("tr.group", heading), ...rows] : rows;
    });
    const headings = Object.keys(COLUMNS).map((name) => {
      const heading = button(name, () => this.sortBy(name));
      if (name === this.column) heading.className = this.direction > 0 ? "ascending" : "descending";
      return heading;
    });
    this.rows.replaceChildren(shown.length ? table(headings, ...bodies) : el("p.card", "No flight passes the filter."));
  }
}
