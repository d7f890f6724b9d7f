// The parts that the page and the reports have in common.

function masthead(...facts) {
  return [el("span.brand", "flightwatch"), ...facts.filter(Boolean).map((fact) => el("span.fact", fact.nodeType ? fact : breakable(fact)))];
}

function showBanner(banner, { state, summary, action = "", notes = [] }) {
  banner.className = `banner ${state}`;
  fill(banner, `${state} ${summary} ${action} ${notes}`, () => [
    icon(state),
    el(
      "",
      el(".headline", el("h1", STATES[state][0]), action && el(".action", sentence(action))),
      el("p", summary),
      notes.length && el("ul", notes.map((note) => el("li", note))),
    ),
  ]);
}

function section(title, note, ...children) {
  return el("section", el("h2", title, note && el("small", note)), ...children);
}

function legend(...entries) {
  return el(".legend", entries.filter(Boolean).map(([sample, words]) => el(sample === "none" ? "span.help" : "span", el(`i.${sample}`), words)));
}

// On a phone each row becomes a card, in which a cell carries its column's name.
function table(headings, ...bodies) {
  const cell = (content, column) => {
    const node = el("td", content && el("", content));
    node.dataset.heading = headings[column].textContent ?? headings[column];
    return node;
  };
  const row = (cells) => (cells.nodeType ? cells : el("tr", cells.map(cell)));
  const head = el("thead", el("tr", headings.map((heading) => el("th", heading))));
  return el(".scroll", el("table", head, bodies.map((rows) => el("tbody", rows.map(row)))));
}

function writtenFooter(...notes) {
  return el("footer", [...notes, `Written ${date(ABOUT.written_utc)} by flightwatch ${ABOUT.version}`].join(" · "));
}

function alarmsOf(name, alerts) {
  return alerts.filter((alert) => isAlarm(alert) && alert.subsystem === name);
}

function alarmState(name, alerts) {
  const severities = alarmsOf(name, alerts).map((alert) => alert.severity);
  return ["critical", "warning"].find((severity) => severities.includes(severity));
}

function whyAndRemedy({ reason, remedy }) {
  return [reason, remedy].filter(Boolean).map(sentence).join(". ");
}

class Tile {
  constructor(name, axis, extent) {
    this.subsystem = name;
    this.head = el(".head");
    this.trace = scoreTrace(subsystemName(name), axis, extent);
    this.reason = el("p.reason");
    this.node = el(".tile", this.head, this.trace, this.reason);
    this.node.dataset.subsystem = name;
  }

  show({ state: judged, score, reason, data, sensitivity }) {
    // Over the threshold with no alarm of its own: a passing spike, or the effect of another fault.
    const state = score >= 1 && judged === "watched" ? "disturbed" : judged;
    const figure = score === null ? "" : score.toFixed(score < 100 ? 1 : 0);
    const factor = sensitivity[this.subsystem] ?? 1;
    this.node.className = `tile ${state}`;
    fill(this.head, `${state} ${figure}`, () => [el("h3", subsystemName(this.subsystem)), el("span.score", figure), badge(state)]);
    this.reason.textContent = state === "absent" ? "" : [reason, factor !== 1 && `Sensitivity ×${factor}`].filter(Boolean).join(". ");
    this.trace.hidden = score === null;
    this.trace.show(data);
  }
}

// The autoencoder watches every subsystem at once, so it has a card of its own under theirs.
class WindowScore {
  constructor(axis, extent) {
    [this.figure, this.note] = [el("span.score"), el("p.reason")];
    this.trace = scoreTrace("Autoencoder", axis, extent);
    this.node = el(".card.window-score", el(".head", el("h3", "Autoencoder"), this.figure), this.trace, this.note);
  }

  show(score, windows, data) {
    this.figure.textContent = score === null ? "" : score.toFixed(1);
    this.note.textContent = windows ? `${windows} windows scored` : "No window scored";
    this.trace.hidden = score === null;
    this.trace.show(data);
  }
}
