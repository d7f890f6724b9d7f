// The parts that the page and the report have in common.

const SIGNAL_PLOTS = 4;

function masthead(...facts) {
  return [el("span.brand", "flightwatch"), ...facts.filter(Boolean).map((fact) => el("span.fact", fact))];
}

function showBanner(banner, state, summary) {
  banner.className = `banner ${state}`;
  fill(banner, `${state} ${summary}`, () => [icon(state), el("", el("h1", STATES[state][0]), el("p", summary))]);
}

function section(title, note, ...children) {
  return el("section", el("h2", title, note && el("small", note)), ...children);
}

function legend(...entries) {
  return el(".legend", entries.map(([sample, words]) => el("span", el(`i.${sample}`), words)));
}

function alarmsOf(name, alerts) {
  return alerts.filter((alert) => isAlarm(alert) && alert.subsystem === name);
}

// A subsystem is as bad as its worst alarm, and otherwise only as good as its coverage.
function subsystemState(name, watch, alerts) {
  const severities = alarmsOf(name, alerts).map((alert) => alert.severity);
  const alarm = ["critical", "warning"].find((severity) => severities.includes(severity));
  return alarm || (watch.applies ? watch.state : "absent");
}

class Tile {
  constructor(name, span) {
    this.name = subsystemName(name);
    this.head = el(".head");
    this.trace = scoreTrace(this.name, [[], []], span);
    this.reason = el("p.reason");
    this.node = el(".tile", this.head, this.trace, this.reason);
    this.node.dataset.subsystem = name;
  }

  show(judged, score, reason, times, scores) {
    // Over the threshold with no alarm of its own: a passing spike, or the effect of another fault.
    const state = score >= 1 && ["watched", "degraded"].includes(judged) ? "disturbed" : judged;
    const figure = score === null ? "" : score.toFixed(score < 100 ? 1 : 0);
    this.node.className = `tile ${state}`;
    fill(this.head, `${state} ${figure}`, () => [el("h3", this.name), el("span.score", figure), badge(state)]);
    this.reason.textContent = state === "absent" ? "" : reason;
    this.trace.hidden = score === null;
    this.trace.show([times, scores]);
  }
}

function alertSummary(alert, stillOpen) {
  const [headline, ...reason] = alert.message.split(": ");
  const facts = [
    subsystemName(alert.subsystem),
    alert.kind.replaceAll("_", " "),
    `onset ${seconds(alert.onset_s)}`,
    `raised ${seconds(alert.raised_s)}`,
    alert.ended_s === null ? stillOpen : `ended ${seconds(alert.ended_s)}`,
    isAlarm(alert) && `peak ${alert.score.toFixed(1)}`,
    alert.raised_utc && `${alert.raised_utc.slice(0, 19).replace("T", " ")} UTC`,
  ];
  return [
    el(".title", badge(alert.severity), el("strong", headline), el("span", reason.join(": "))),
    el(".facts", facts.filter(Boolean).map((fact) => el("span", fact))),
  ];
}

function evidenceView(alert) {
  const { evidence } = alert;
  const suspects = alert.channels.length && el("p.suspects", "Most suspect first: ", alert.channels.map((name) => el("code", name)));
  if (!evidence?.channels.length || evidence.times_s.length < 2) {
    return [suspects, el("p.quiet", "This alert has no plots.")].filter(Boolean);
  }
  const figure = (title, note, plot) => el("figure", el("figcaption", title, note && el("small", note)), plot);
  const signals = evidence.channels
    .slice(0, SIGNAL_PLOTS)
    .map((name, row) => figure(name, evidence.units[row], signalPlot(alert, row)));
  return [
    suspects,
    el(".figures", signals),
    el(
      ".figures",
      figure("Loss matrix", "darker is less expected", matrixPlot("Loss matrix", alert, evidence.loss, LOSS_RAMP)),
      figure("Edges", "where the loss changes", matrixPlot("Edges", alert, evidence.edges, EDGE_RAMP)),
    ),
    legend(["measured", "measured"], ["expected", "reconstruction"], ["onset", "onset"], ["raised", "raised"]),
  ].filter(Boolean);
}
