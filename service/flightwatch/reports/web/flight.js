// The plots of a whole flight, on one time axis.

const GAP_SHADE = "#cfd4db";
const AUTOPILOT = "#6a1b9a";

function unpacked(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step) / 100);
}

// A map: it shows the part of the flight that the time axis is zoomed to, and a place on it stands for a time.
class TrackPlot extends Plot {
  nearest(distance) {
    const [from, to] = this.shown();
    let [best, least] = [0, Infinity];
    this.track[0].forEach((time, index) => {
      if (time < from || time > to || this.track[1][index] === null) return;
      if (distance(index) < least) [best, least] = [index, distance(index)];
    });
    return best;
  }

  placeAt(time) {
    const index = this.nearest((index) => Math.abs(this.track[0][index] - time));
    return Math.abs(this.track[0][index] - time) < 2 ? [this.track[2][index], this.track[1][index]] : null;
  }

  timeAt([left, top]) {
    const [east, north] = [this.chart.posToVal(left, "x"), this.chart.posToVal(top, "y")];
    return this.track[0][this.nearest((index) => Math.hypot(this.track[2][index] - east, this.track[1][index] - north))];
  }

  placeMarker(time) {
    const place = this.placeAt(time);
    this.marker.hidden = !place;
    if (!place) return 0;
    this.marker.style.top = `${this.chart.valToPos(place[1], "y")}px`;
    return super.placeMarker(place[0]);
  }

  // A metre is as long to the east as to the north.
  ranges() {
    const [from, to] = this.shown();
    const [north, east] = this.track.slice(1).map((column) => {
      const shown = column.filter((value, index) => value !== null && this.track[0][index] >= from && this.track[0][index] <= to);
      return shown.length ? [-largest(shown.map((value) => -value)), largest(shown)] : [0, 0];
    });
    const [width, height] = [this.clientWidth - 78, this.options.height - 30];
    const metresAPixel = 1.15 * Math.max((east[1] - east[0]) / width, (north[1] - north[0]) / height, 0.02);
    const around = ([least, most], pixels) => [-0.5, 0.5].map((side) => (least + most) / 2 + side * pixels * metresAPixel);
    return { x: around(east, width), y: around(north, height) };
  }

  fit() {
    super.fit();
    this.show();
  }
}
customElements.define("track-plot", TrackPlot);

class FlightPlots {
  constructor(details) {
    this.details = details;
    this.axis = new TimeAxis();
    this.alarms = details.alerts.filter(isAlarm);
    this.breaks = details.gaps.map(([from, to]) => (from + to) / 2).sort((one, other) => one - other);
    const times = [...details.times_s, ...details.story.map((step) => step.time_s)];
    const range = [Math.min(times[0] ?? 0, 0), largest(times, 0) + 1];
    this.extent = () => range;
    this.gapMarks = painter(({ ctx, height, x }) => {
      ctx.fillStyle = GAP_SHADE;
      for (const [from, to] of details.gaps) ctx.fillRect(x(from), 0, Math.max(x(to) - x(from), 2), height);
    });
    this.outcomes = details.story.filter((step) => step.kind === "outcome");
    this.outcomeMarks = painter(({ ctx, height, x }) => {
      for (const { time_s } of this.outcomes) rule(ctx, [x(time_s), 0], [x(time_s), height], INK);
    });
  }

  scores(values) {
    return withGaps([this.details.times_s, values], this.breaks);
  }

  linesOf({ unit, lines: groups }) {
    const lines = [];
    const tables = groups.map(({ times, values, is_target: dashed }) => {
      const columns = Object.entries(values).map(([name, steps]) => {
        lines.push({ name, dashed, colour: dashed ? EXPECTED : COLOURS[lines.length % COLOURS.length], width: 1.4 });
        return unpacked(steps);
      });
      if (unit === "°") columns[0] = columns[0].map((angle) => angle - 360 * Math.round(angle / 360));
      const wraps = (index) => unit === "°" && Math.abs(columns[0][index] - columns[0][index - 1]) > 180;
      return withGaps([unpacked(times), ...columns], this.breaks, wraps);
    });
    return { lines, data: tables.length ? uPlot.join(tables) : [this.extent()] };
  }

  panel(panel) {
    const { lines, data } = this.linesOf(panel);
    const { axis, extent } = this;
    const marks = { under: [this.gapMarks], over: [this.outcomeMarks, alertMarks(this.alarms)] };
    const plot = linePlot({ label: `${panel.title} in ${panel.unit}`, axis, extent, unit: panel.unit, data, lines, ...marks });
    return figure(panel.title, panel.unit, plot, lines);
  }

  // Height, with the time in the air, the modes, the alarms and the autopilot's failsafes.
  timeline() {
    const { flights, modes, autopilot_events: events, gaps } = this.details;
    const backdrop = painter(({ ctx, width, height, x }) => {
      const band = (colour, from, to) => {
        ctx.fillStyle = colour;
        ctx.fillRect(x(from), 20, (to === null ? width : x(to)) - x(from), height);
      };
      for (const [takeOff, landing] of flights) band("#e8f0fd", takeOff, landing);
      for (const alert of this.alarms) band("#ffe2a8", alert.onset_s, alert.ended_s);
      modes.forEach(([time, mode], index) => {
        const [left, right] = [Math.max(x(time), 0), Math.min(modes[index + 1] ? x(modes[index + 1][0]) : width, width)];
        ctx.fillStyle = index % 2 ? "#d3d9e0" : "#e9ecf0";
        ctx.fillRect(left, 0, width, 20);
        ctx.fillStyle = INK;
        if (ctx.measureText(mode).width + 8 < right - left) ctx.fillText(mode, left + 5, 5);
      });
    });
    const eventMarks = painter(({ ctx, x }) => {
      ctx.fillStyle = AUTOPILOT;
      for (const [time] of events) ctx.fill(new Path2D(`M${x(time) - 5} 20h10l-5 9z`));
    });
    const plot = linePlot({
      label: "Height, modes and alarms over time",
      axis: this.axis,
      extent: this.extent,
      unit: "m",
      ...this.linesOf(this.details.height),
      height: 170,
      range: (least, most) => [Math.min(least, 0), most + Math.max(0.3 * (most - least), 1)],
      under: [backdrop, this.gapMarks],
      over: [this.outcomeMarks, alertMarks(this.alarms), eventMarks],
    });
    const readHeight = plot.read;
    plot.read = (time) => {
      const [from, to] = plot.shown();
      const near = events.filter(([at]) => Math.abs(at - time) < (to - from) / 100).map(([, text]) => text);
      if (gaps.some(([start, end]) => start < time && time < end)) return [];
      return [...readHeight(time, plot), modes.filter(([at]) => at <= time).pop()?.[1], ...new Set(near)];
    };
    const key = legend(
      ["measured", "height, m"],
      ["airborne", "airborne"],
      gaps.length && ["gap", "no data"],
      ...(this.alarms.length ? [["alarm", "alarm"], ["onset", "first sign"], ["raised", "raised"]] : []),
      this.outcomes.length && ["outcome", [...new Set(this.outcomes.map((step) => step.title.toLowerCase()))].join(", ")],
      events.length && ["autopilot", "autopilot's failsafe"],
    );
    return el(".card", plot, key);
  }

  groundTrack() {
    const { times, values } = this.details.ground_track;
    const track = withGaps([times, values.north, values.east].map(unpacked), this.breaks);
    const path = painter(({ ctx, x, y }) => {
      const [from, to] = plot.shown();
      for (const [colour, first, last] of [["#b9c8e2", -Infinity, Infinity], [COLOURS[0], from, to]]) {
        ctx.strokeStyle = colour;
        ctx.beginPath();
        let isDown = false;
        track[0].forEach((time, index) => {
          const isDrawn = track[1][index] !== null && time >= first && time <= last;
          if (isDrawn) ctx[isDown ? "lineTo" : "moveTo"](x(track[2][index]), y(track[1][index]));
          isDown = isDrawn;
        });
        ctx.stroke();
      }
      const places = [[track[0][0], COLOURS[2]], ...this.outcomes.map((step) => [step.time_s, INK]), ...this.alarms.map((alarm) => [alarm.raised_s, ALARM])];
      for (const [time, colour] of places) {
        const place = plot.placeAt(time);
        ctx.fillStyle = colour;
        if (place) ctx.fillRect(x(place[0]) - 4, y(place[1]) - 4, 8, 8);
      }
    });
    const options = {
      height: 300,
      padding: [8, 16, 0, 0],
      axes: [{ ...valueTicks("m"), size: 22, space: 70 }, { ...valueTicks("m"), space: 50 }],
      scales: { x: { time: false, range: () => plot.ranges().x }, y: { range: () => plot.ranges().y } },
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { draw: [path] },
    };
    const read = (time) => plot.placeAt(time)?.map((metres, place) => `${metres.toFixed(1)} m ${place ? "north" : "east"}`) || [];
    const plot = TrackPlot.of({ label: "Ground track in m", axis: this.axis, options, data: [[0, 1], [0, 0]], extent: this.extent, read });
    plot.track = track;
    plot.dataset.unit = "m";
    const key = [{ name: "start", colour: COLOURS[2] }, this.alarms.length && { name: "alarm", colour: ALARM }, this.outcomes.length && { name: "outcome", colour: INK }];
    const node = figure("Ground track", "m from the start; north is up", plot, key.filter(Boolean));
    node.className = "map";
    return node;
  }
}
