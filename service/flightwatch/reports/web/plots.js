// Every plot of the page and of the report, drawn with uPlot.

const INK = "#10151c";
const GRID = "#e3e7ec";
const SIGNAL = "#0b57d0";
const ALARM = "#c01010";
const FONT = "12px Inter, system-ui, sans-serif";
const AXIS = { stroke: INK, font: FONT, grid: { stroke: GRID, width: 1 }, ticks: { show: false }, gap: 4 };
const TIME_AXIS = { ...AXIS, size: 22, space: 60, values: (plot, times) => times.map((time) => `${time} s`) };
const LOSS_RAMP = [[255, 255, 255], [254, 217, 118], [240, 100, 30], [150, 0, 30], [40, 0, 20]];
const EDGE_RAMP = [[255, 255, 255], [170, 205, 240], [60, 125, 200], [15, 55, 130], [5, 15, 45]];

// An element that holds a plot as wide as itself. The plot is made when it first has a width.
class Plot extends HTMLElement {
  static of(description, options, data) {
    const plot = Object.assign(new Plot(), { options, data });
    plot.setAttribute("role", "img");
    plot.setAttribute("aria-label", description);
    plot.style.height = `${options.height}px`;
    return plot;
  }

  connectedCallback() {
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe(this);
  }

  disconnectedCallback() {
    this.observer.disconnect();
    this.chart?.destroy();
    this.chart = null;
  }

  fit() {
    const size = { width: this.clientWidth, height: this.options.height };
    if (!size.width) return;
    if (this.chart) return this.chart.setSize(size);
    const scales = { ...this.options.scales, x: { time: false, ...this.options.scales?.x } };
    const options = { legend: { show: false }, cursor: { show: false }, ...this.options, ...size, scales };
    this.chart = new uPlot(options, this.data, this);
  }

  show(data) {
    this.data = data;
    this.chart?.setData(data);
  }
}
customElements.define("flight-plot", Plot);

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

function line(stroke, more) {
  return { stroke, width: 2, points: { show: false }, ...more };
}

// The axis is as wide as its labels: a barometer needs six digits, and a magnetometer an exponent.
function valueAxis() {
  const label = (value) => {
    const rounded = Number(value.toPrecision(7));
    return rounded && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7) ? rounded.toExponential() : `${rounded}`;
  };
  return {
    ...AXIS,
    space: 24,
    values: (plot, values) => values.map(label),
    size: (plot, labels) => 10 + 7.5 * Math.max(3, ...(labels || []).map((text) => text.length)),
  };
}

// One subsystem's score under its threshold. With `span`, the newest so many seconds.
function scoreTrace(name, data, span) {
  const threshold = painter(({ ctx, width, y }) => rule(ctx, [0, y(1)], [width, y(1)], "#59636f", [3, 4]));
  const options = {
    height: 44,
    padding: [2, 0, 2, 0],
    axes: [{ show: false }, { show: false }],
    scales: {
      x: { range: (plot, first, last) => [span ? last - span : first, last] },
      y: { range: (plot, least, most) => [0, Math.max(1.25, most)] },
    },
    series: [{}, line(INK, { width: 1.5, fill: "#10151c1c" })],
    hooks: { drawClear: [threshold] },
  };
  return Plot.of(`${name}: score over time`, options, data);
}

function signalPlot(alert, row) {
  const { times_s, channels, signals, reconstruction } = alert.evidence;
  // A wild reconstruction leaves the plot, and does not flatten what was measured.
  const range = (plot, least, most) => {
    const measured = signals[row].filter((value) => value !== null);
    const [low, high] = [Math.min(...measured), Math.max(...measured)];
    if (high > low) [least, most] = [Math.max(least, 2 * low - high), Math.min(most, 2 * high - low)];
    return uPlot.rangeNum(least, most, 0.1, true);
  };
  const options = {
    scales: { y: { range } },
    height: 124,
    padding: [8, 14, 0, 0],
    axes: [TIME_AXIS, valueAxis()],
    series: [{}, line("#b35900", { dash: [5 * uPlot.pxRatio, 3 * uPlot.pxRatio] }), line(SIGNAL)],
    hooks: { draw: [alertMarks([alert])] },
  };
  return Plot.of(`${channels[row]}: measured and expected`, options, [times_s, reconstruction[row], signals[row]]);
}

function shade(ramp, share) {
  const position = share * (ramp.length - 1);
  const low = Math.min(Math.floor(position), ramp.length - 2);
  return `rgb(${ramp[low].map((value, i) => Math.round(value + (ramp[low + 1][i] - value) * (position - low)))})`;
}

// Shaded by the square root, so that the faint start of a fault shows beside its peak.
function matrixPlot(description, alert, matrix, ramp) {
  const { times_s: times, channels } = alert.evidence;
  const peak = matrix.flat().reduce((most, cell) => Math.max(most, Math.abs(cell)), 1e-12);
  const cells = painter(({ ctx, width, height, x }) => {
    const rowHeight = height / matrix.length;
    matrix.forEach((row, rowIndex) =>
      row.forEach((cell, column) => {
        const left = Math.floor(x(times[Math.max(column - 1, 0)]));
        ctx.fillStyle = cell === null ? GRID : shade(ramp, Math.sqrt(Math.abs(cell) / peak));
        ctx.fillRect(left, rowIndex * rowHeight, Math.ceil(x(times[column])) - left, rowHeight);
      }),
    );
    Object.assign(ctx, { strokeStyle: "#9aa4b0", lineWidth: 1 }).strokeRect(0.5, 0.5, width - 1, height - 1);
  });
  const names = channels.map((name) => (name.length > 21 ? `…${name.slice(-20)}` : name));
  const rows = {
    ...AXIS,
    grid: { show: false },
    size: 8 + 6.4 * Math.max(...names.map((name) => name.length)),
    splits: () => names.map((name, row) => names.length - row - 0.5),
    values: () => names,
  };
  const options = {
    height: 26 + 16 * names.length,
    padding: [4, 14, 0, 0],
    axes: [TIME_AXIS, rows],
    scales: { y: { range: [0, names.length] } },
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [cells, alertMarks([alert])] },
  };
  return Plot.of(description, options, [times, times.map(() => 0)]);
}

// Height over the whole recording, with the time in the air, the modes and the alarms.
function timelinePlot({ times_s, height_m, flights, modes, alerts }) {
  const alarms = alerts.filter(isAlarm);
  const backdrop = painter(({ ctx, width, height, x }) => {
    const band = (colour, from, to) => {
      ctx.fillStyle = colour;
      ctx.fillRect(x(from), 20, (to === null ? width : x(to)) - x(from), height);
    };
    for (const [takeOff, landing] of flights) band("#e8f0fd", takeOff, landing);
    for (const alert of alarms) band("#ffe2a8", alert.onset_s, alert.ended_s);
    modes.forEach(([time, mode], index) => {
      const [left, right] = [Math.max(x(time), 0), modes[index + 1] ? x(modes[index + 1][0]) : width];
      ctx.fillStyle = index % 2 ? "#d3d9e0" : "#e9ecf0";
      ctx.fillRect(left, 0, width, 20);
      ctx.fillStyle = INK;
      if (ctx.measureText(mode).width + 8 < right - left) ctx.fillText(mode, left + 5, 5);
    });
  });
  const options = {
    height: 170,
    padding: [0, 14, 0, 0],
    cursor: { y: false, points: { show: false } },
    axes: [TIME_AXIS, valueAxis()],
    scales: { y: { range: (plot, least, most) => [Math.min(least, 0), most + Math.max(0.3 * (most - least), 1)] } },
    series: [{}, line(SIGNAL)],
    hooks: { drawClear: [backdrop], draw: [alertMarks(alarms)] },
  };
  return Plot.of("Height, modes and alarms over time", options, [times_s, height_m]);
}
