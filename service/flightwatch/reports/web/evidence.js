// An alert's card, and the plots of what the engine saw.

const LOSS_RAMP = [[255, 255, 255], [254, 217, 118], [240, 100, 30], [150, 0, 30], [40, 0, 20]];
const EDGE_RAMP = [[255, 255, 255], [170, 205, 240], [60, 125, 200], [15, 55, 130], [5, 15, 45]];
const METRES_A_DEGREE = 111195;
const HEIGHTS = ["baro", "height", "gps.altitude"];
const UNITS_OF_CHANNELS = { "gps_quality.fix": "type", "gps_quality.satellites": "count" };

function sizeText({ size, unit }) {
  const shown = familiar(unit || "share");
  return quantity(Number((size * shown.factor).toPrecision(3)), shown.unit);
}

function alertSummary(alert, stillOpen) {
  const [headline, ...reason] = alert.message.split(": ");
  const facts = [
    subsystemName(alert.subsystem),
    alert.kind.replaceAll("_", " "),
    Number.isFinite(alert.size) && `size ${sizeText(alert)}`,
    `onset ${seconds(alert.onset_s)}`,
    `raised ${seconds(alert.raised_s)}`,
    alert.ended_s === null ? stillOpen : `ended ${seconds(alert.ended_s)}`,
    isAlarm(alert) && `peak ${alert.score.toFixed(1)}`,
    alert.raised_by && `raised by ${alert.raised_by === "autoencoder" ? "the autoencoder" : `residual ${alert.raised_by}`}`,
    alert.raised_utc && `${alert.raised_utc.slice(0, 19).replace("T", " ")} UTC`,
  ];
  return [
    el(".title", badge(alert.severity), el("strong", headline), el("span", reason.join(": "))),
    alert.action && el(".action", sentence(alert.action)),
    el(".facts", facts.filter(Boolean).map((fact) => el("span", fact))),
  ].filter(Boolean);
}

// Heights and places have origins of their own, so they count from the start of the plot, and can be compared.
function conversion(name, unit, signal, latitude) {
  const first = signal.find((value) => value !== null) ?? 0;
  if (name === "baro") return { unit: "m", kind: "height", convert: (value) => -8434 * Math.log(value / first) };
  if (HEIGHTS.includes(name)) return { unit: "m", kind: "height", convert: (value) => value - first };
  const towards = { "gps.latitude": "north", "gps.longitude": "east", "position.north": "north", "position.east": "east" }[name];
  if (towards) {
    const metres = name.startsWith("gps") ? METRES_A_DEGREE * (towards === "east" ? Math.cos((latitude * Math.PI) / 180) : 1) : 1;
    return { unit: "m", kind: towards, convert: (value) => (value - first) * metres };
  }
  if (name.startsWith("esc_speed")) return { unit: "rpm", convert: (value) => (value * 30) / Math.PI };
  const shown = familiar(unit || UNITS_OF_CHANNELS[name] || (name.startsWith("custom.") ? "as logged" : ""));
  return { unit: shown.unit, factor: shown.factor, convert: (value) => value * shown.factor + shown.offset };
}

function evidenceRows({ channels, units, signals, reconstruction, limits }) {
  const latitude = signals[channels.indexOf("gps.latitude")]?.find((value) => value !== null) ?? 0;
  return channels.map((name, row) => {
    const { unit, kind, factor = 1, convert } = conversion(name, units[row], signals[row], latitude);
    const converted = (values) => values.map((value) => (value === null || !Number.isFinite(convert(value)) ? null : convert(value)));
    const limit = limits[row] === null ? null : limits[row] * factor;
    const group = name.startsWith("residual.") || name === "throttle" ? name : `${unit} ${kind}`;
    return { name, unit, kind, group, limit, signal: converted(signals[row]), expected: converted(reconstruction[row]) };
  });
}

// One channel, with the others of its kind that it was compared with.
function signalFigure(alert, axis, rows) {
  const [{ name, unit, kind, limit, expected }] = rows;
  const lines = rows.map((row, place) => ({ name: row.name, colour: COLOURS[place % COLOURS.length], width: place ? 1.2 : 2.2 }));
  const data = [alert.evidence.times_s, ...rows.map((row) => row.signal)];
  const measured = data.slice(1).flat().filter((value) => value !== null);
  const [low, high] = measured.length ? [Math.min(...measured), Math.max(...measured)] : [0, 1];
  const limits = limit === null ? [] : [limit, -limit].filter((value, place) => !place || low < -Math.abs(limit) / 10);
  if (limit === null && expected.some((value) => value !== null)) {
    lines.push({ name: "expected", colour: INK, dashed: true, width: 1.2 });
    data.push(expected);
  }
  // A wild reconstruction leaves the plot, and does not flatten what was measured.
  const range = (least, most) => {
    if (high > low) [least, most] = [Math.max(least, 2 * low - high), Math.min(most, 2 * high - low)];
    return padded(Math.min(least, ...limits), Math.max(most, ...limits));
  };
  const label = `${rows.map((row) => row.name).join(", ")} in ${unit}`;
  const plot = linePlot({ label, axis, unit, data, lines, range, height: 136, over: [limitMarks(limits), alertMarks([alert])] });
  const key = limits.length ? [...lines, { name: `limit ${quantity(Number(limit.toPrecision(3)), unit)}`, colour: ALARM, dashed: true }] : lines;
  return figure(name, kind ? `${unit} ${kind === "height" ? "up" : kind}, from the plot's start` : unit, plot, key);
}

function shade(ramp, share) {
  const position = share * (ramp.length - 1);
  const low = Math.min(Math.floor(position), ramp.length - 2);
  return `rgb(${ramp[low].map((value, i) => Math.round(value + (ramp[low + 1][i] - value) * (position - low)))})`;
}

// Shaded by the square root, so that the faint start of a fault shows beside its peak.
function matrixFigure(title, unit, alert, axis, matrix, ramp) {
  const times = alert.evidence.times_s;
  const rows = matrix.map((cells, row) => ({ cells, name: alert.evidence.channels[row] })).filter(({ cells }) => cells.some(Boolean));
  if (!rows.length) return null; // the autoencoder reads none of these channels
  const peak = largest(matrix.flat().map(Math.abs), 1); // or a quiet window would look as dark as a fault
  const cells = painter(({ ctx, width, height, x }) => {
    const rowHeight = height / rows.length;
    rows.forEach((row, place) =>
      row.cells.forEach((cell, column) => {
        const left = Math.floor(x(times[Math.max(column - 1, 0)]));
        ctx.fillStyle = cell === null ? GRID : shade(ramp, Math.sqrt(Math.abs(cell) / peak));
        ctx.fillRect(left, place * rowHeight, Math.ceil(x(times[column])) - left, rowHeight);
      }),
    );
    Object.assign(ctx, { strokeStyle: "#9aa4b0", lineWidth: 1 }).strokeRect(0.5, 0.5, width - 1, height - 1);
  });
  // The names stand on the oldest cells, which leaves a phone room for the rest.
  const names = painter(({ ctx, height }) => {
    Object.assign(ctx, { fillStyle: INK, strokeStyle: "#fff", lineWidth: 3, lineJoin: "round", textBaseline: "middle" });
    rows.forEach(({ name }, place) => {
      for (const paint of ["strokeText", "fillText"]) ctx[paint](name, 5, ((place + 0.5) * height) / rows.length);
    });
  });
  const options = {
    height: 26 + 17 * rows.length,
    padding: [4, 16, 0, 16],
    axes: [timeTicks(axis), { show: false }],
    scales: { y: { range: [0, rows.length] } },
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [cells, alertMarks([alert]), names] },
  };
  const read = (time, { chart, pointer }) => {
    const column = chart.valToIdx(time);
    const worst = rows.reduce((one, other) => (other.cells[column] > one.cells[column] ? other : one));
    const row = (pointer && rows[rows.length - 1 - Math.floor(chart.posToVal(pointer[1], "y"))]) || worst;
    return [row.cells[column] !== null && `${row.name}: ${row.cells[column]}`];
  };
  const plot = Plot.of({ label: title, axis, options, data: [times, times.map(() => 0)], read });
  plot.dataset.unit = unit;
  const scale = el(".scale", [0, 0.25, 1].map((share) => el("span", `${Number((share * peak).toPrecision(2))}`)));
  scale.style.borderImage = `linear-gradient(to right, ${ramp.map((colour) => `rgb(${colour})`)}) 1`;
  const node = figure(title, unit, plot);
  node.firstChild.append(scale);
  return node;
}

function evidenceView(alert, axis) {
  const { evidence } = alert;
  const suspects = alert.channels.length && el("p.suspects", "Most suspect first: ", alert.channels.map((name) => el("code", breakable(name))));
  if (!evidence?.channels.length || evidence.times_s.length < 2) {
    return [suspects, el("p.quiet", "This alert has no plots.")].filter(Boolean);
  }
  const groups = groupBy(evidenceRows(evidence), (row) => row.group);
  const unit = largest(evidence.loss.flat()) > 1 ? "loss" : "probability of a fault"; // 0.1.0 stored an unbounded loss
  const maps = [
    matrixFigure("Loss matrix", unit, alert, axis, evidence.loss, LOSS_RAMP),
    matrixFigure("Edges", "change of loss", alert, axis, evidence.edges, EDGE_RAMP),
  ];
  return [
    suspects,
    el(".figures", [...groups.values()].map((rows) => signalFigure(alert, axis, rows))),
    maps.some(Boolean) && el(".figures", maps),
    legend(["onset", "onset"], ["raised", "raised"], ["none", PLOT_HELP]),
  ].filter(Boolean);
}
