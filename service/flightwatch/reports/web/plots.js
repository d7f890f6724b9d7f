// Line plots, and what is painted on them.

const INK = "#10151c";
const GRID = "#e3e7ec";
const ALARM = "#c01010";
const EXPECTED = "#b35900";
const COLOURS = ["#0b57d0", "#d55e00", "#00866b", "#a23b9c", "#6b5b00", "#3aa6d6", "#59636f", "#d6527c"];
const FONT = "12px Inter, system-ui, sans-serif";
const AXIS = { stroke: INK, font: FONT, grid: { stroke: GRID, width: 1 }, ticks: { show: false }, gap: 4 };
const PLOT_HELP = "point or tap to read; drag or pinch to zoom";

// A hook that paints inside the plot's area, in CSS pixels.
function painter(paint) {
  return (plot) => {
    const { ctx, bbox } = plot;
    const [width, height] = [bbox.width / uPlot.pxRatio, bbox.height / uPlot.pxRatio];
    ctx.save();
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    ctx.beginPath();
    ctx.rect(0, 0, width, height);
    ctx.clip();
    Object.assign(ctx, { font: FONT, textAlign: "left", textBaseline: "top", lineWidth: 1.5 });
    paint({ ctx, width, height, x: (time) => plot.valToPos(time, "x"), y: (value) => plot.valToPos(value, "y") });
    ctx.restore();
  };
}

function rule(ctx, from, to, colour, dash = []) {
  ctx.strokeStyle = colour;
  ctx.setLineDash(dash);
  ctx.beginPath();
  ctx.moveTo(...from);
  ctx.lineTo(...to);
  ctx.stroke();
}

function alertMarks(alerts) {
  return painter(({ ctx, height, x }) => {
    for (const alert of alerts) {
      rule(ctx, [x(alert.onset_s), 0], [x(alert.onset_s), height], INK, [2, 3]);
      rule(ctx, [x(alert.raised_s), 0], [x(alert.raised_s), height], ALARM);
    }
  });
}

function limitMarks(limits, colour = ALARM) {
  return painter(({ ctx, width, y }) => limits.forEach((limit) => rule(ctx, [0, y(limit)], [width, y(limit)], colour, [4, 4])));
}

function timeTicks(axis) {
  return { ...AXIS, size: 22, space: 60, values: (plot, times) => times.map((time) => axis.tick(Number(time.toFixed(3)))) };
}

// Of one width where the labels allow it, so that plots above each other line up.
function valueTicks(unit) {
  const label = (value) => {
    const rounded = Number(value.toPrecision(7));
    const number = rounded && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7) ? rounded.toExponential() : rounded;
    return quantity(number, unit.length > 4 ? "" : unit);
  };
  return {
    ...AXIS,
    space: 24,
    values: (plot, values) => values.map(label),
    size: (plot, labels) => Math.max(62, 8 + 6.8 * largest((labels || []).map((text) => text.length), 0)),
  };
}

// uPlot breaks a line at a null. One goes at each edge of a stretch with no data, and at each of `breaks`.
function withGaps([times, ...columns], breaks = [], isJump = () => false) {
  const steps = times.slice(1).map((time, index) => time - times[index]).sort((one, other) => one - other);
  const longest = Math.max(0.45, 3 * (steps[Math.floor(steps.length * 0.75)] || 0));
  const table = [[], ...columns.map(() => [])];
  const add = (time, index) => table.forEach((column, place) => column.push(place ? (columns[place - 1][index] ?? null) : time));
  let next = 0;
  times.forEach((time, index) => {
    const [before, passed] = [times[index - 1], next];
    while (breaks[next] < time) next += 1;
    if (index && (time - before > longest || next > passed || isJump(index))) {
      add(before + 0.001);
      add(time - 0.001);
    }
    add(time, index);
  });
  return table;
}

// The nearest sample. In joined tables `undefined` is another line's time, and null is a gap.
function valueNear(column, index) {
  for (let away = 0; away < 50; away += 1) {
    for (const value of [column[index - away], column[index + away]]) if (value !== undefined) return value;
  }
  return null;
}

// `lines` describes each column of `data` after the first.
function linePlot({ label, axis, unit, data, lines, extent, height = 124, range, under = [], over = [], ticks = {}, bare = false }) {
  const read = (time, { chart, data: [times, ...columns] }) => {
    const { min, max } = chart.scales.y;
    const decimals = Math.min(Math.max(Math.ceil(2.3 - Math.log10(max - min || 1)), 0), 8);
    const index = chart.valToIdx(time);
    if (!(Math.abs(times[index] - time) < 2)) return [];
    return lines.map(({ name }, place) => {
      const value = valueNear(columns[place], index);
      return value !== null && `${lines.length > 1 ? `${name}: ` : ""}${quantity(value.toFixed(decimals), unit)}`;
    });
  };
  const series = lines.map(({ colour, dashed, width = 1.6, ...more }) => ({
    stroke: colour,
    width,
    dash: dashed ? [5 * uPlot.pxRatio, 3 * uPlot.pxRatio] : undefined,
    points: { show: false },
    ...more,
  }));
  const options = {
    height,
    padding: bare ? [2, 0, 2, 0] : [8, 16, 0, 0],
    axes: bare ? [{ show: false }, { show: false }] : [{ ...timeTicks(axis), ...ticks }, valueTicks(unit)],
    scales: { y: { range: (plot, least, most) => (range || padded)(least ?? 0, most ?? 1) } },
    series: [{}, ...series],
    hooks: { drawClear: under, draw: over },
  };
  const plot = Plot.of({ label, axis, options, data, extent, read });
  plot.dataset.unit = unit;
  return plot;
}

function padded(least, most) {
  const margin = 0.08 * (most - least) || Math.abs(most) / 100 || 1;
  return [least - margin, most + margin];
}

// A score under its threshold.
function scoreTrace(name, axis, extent) {
  return linePlot({
    label: `${name}: score over time`,
    axis,
    extent,
    unit: "× threshold",
    data: [[], []],
    lines: [{ colour: INK, fill: "#10151c1c" }],
    height: 44,
    range: (least, most) => [0, Math.max(1.25, most)],
    under: [limitMarks([1], "#59636f")],
    bare: true,
  });
}

function figure(title, unit, plot, lines = []) {
  const sample = ({ colour, dashed }) => {
    const node = el(dashed ? "i.line.dashed" : "i.line");
    node.style.color = colour;
    return node;
  };
  const key = lines.length > 1 && el("span.legend", lines.map((line) => el("span", sample(line), breakable(line.name))));
  return el("figure", el("figcaption", el("span", breakable(title), el("small", unit === "°" ? "degrees" : unit)), key), plot);
}
