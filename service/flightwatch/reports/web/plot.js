// The element that holds a plot, and the time axis that plots share. uPlot draws; this zooms and reads out.

const LEAST_DRAG_PX = 12;
const zoomedAxes = new Set();
const showAll = button("Show all", () => [...zoomedAxes].forEach((axis) => axis.zoomTo(null)));
Object.assign(showAll, { className: "show-all", hidden: true });
document.body.append(showAll);

class TimeAxis {
  constructor({ tick = (time) => `${time} s`, label = seconds, leastSpan = 1 } = {}) {
    Object.assign(this, { tick, label, leastSpan, plots: new Set(), zoom: null, cursor: null });
  }

  zoomTo(range) {
    const margin = range && Math.max(this.leastSpan - (range[1] - range[0]), 0) / 2;
    this.zoom = range && [range[0] - margin, range[1] + margin];
    zoomedAxes[range ? "add" : "delete"](this);
    showAll.hidden = !zoomedAxes.size;
    for (const plot of this.plots) plot.show();
  }

  pointAt(time) {
    this.cursor = time;
    for (const plot of this.plots) plot.readOut();
  }
}

// It is as wide as its place, and is drawn when it first has a width.
// `extent` gives the times that it can show, and `read` the words for one of them.
class Plot extends HTMLElement {
  static of({ label, axis, options, data, extent, read }) {
    const plot = Object.assign(new this(), { axis, options, data, read, fingers: new Map() });
    plot.extent = extent || (() => [plot.data[0][0] ?? 0, plot.data[0][plot.data[0].length - 1] ?? 1]);
    plot.setAttribute("role", "img");
    plot.setAttribute("aria-label", label);
    plot.className = "plot";
    plot.style.height = `${options.height}px`;
    [plot.marker, plot.selection, plot.readout] = [el(".marker"), el(".selection"), el(".readout")];
    plot.marker.hidden = plot.selection.hidden = plot.readout.hidden = true;
    plot.append(plot.readout);
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel", "pointerleave", "dblclick"]) {
      plot.addEventListener(type, (event) => plot.chart && plot[type](event));
    }
    return plot;
  }

  connectedCallback() {
    this.axis.plots.add(this);
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe(this);
  }

  disconnectedCallback() {
    this.axis.plots.delete(this);
    this.observer.disconnect();
    this.chart?.destroy();
    this.chart = null;
  }

  fit() {
    const size = { width: this.clientWidth, height: this.options.height };
    if (!size.width) return;
    if (this.chart) return this.chart.setSize(size);
    const scales = { x: { time: false, range: () => this.shown() }, ...this.options.scales };
    const options = { legend: { show: false }, cursor: { show: false }, ...this.options, ...size, scales };
    this.chart = new uPlot(options, this.data, this);
    this.chart.over.append(this.selection, this.marker);
    this.chart.hooks.draw = [...(this.chart.hooks.draw || []), () => this.readOut()];
  }

  show(data = this.data) {
    this.data = data;
    this.chart?.setData(data);
  }

  // The part of the zoom that this plot has data for.
  shown() {
    const [first, last] = this.extent();
    const [from, to] = this.axis.zoom || [first, last];
    if (from < last && to > first) return [Math.max(first, from), Math.min(last, to)];
    return last > first ? [first, last] : [first - 0.5, first + 0.5];
  }

  readOut() {
    const time = this.axis.cursor;
    const [from, to] = this.shown();
    this.marker.hidden = this.readout.hidden = !this.chart || time === null || time < from || time > to;
    if (this.readout.hidden) return;
    const left = this.placeMarker(time);
    this.readout.classList.toggle("right", left < this.chart.over.clientWidth / 2);
    const words = this.read(time, this).filter(Boolean);
    this.readout.replaceChildren(...[this.axis.label(time), ...(words.length ? words : ["no data"])].map((text) => el("span", text)));
  }

  placeMarker(time) {
    const left = this.chart.valToPos(time, "x");
    this.marker.style.left = `${left}px`;
    return left;
  }

  placeOf(event) {
    const box = this.chart.over.getBoundingClientRect();
    return [Math.min(Math.max(event.clientX - box.left, 0), box.width), event.clientY - box.top];
  }

  timeAt(place) {
    return this.chart.posToVal(place[0], "x");
  }

  spread() {
    const [one, other] = this.fingers.values();
    return Math.max(Math.hypot(one[0] - other[0], one[1] - other[1]), 1);
  }

  pointerdown(event) {
    if (event.button) return;
    this.setPointerCapture(event.pointerId);
    this.fingers.set(event.pointerId, this.placeOf(event));
    const times = [...this.fingers.values()].map((place) => this.timeAt(place));
    this.drag = times.length === 1 && this.placeOf(event);
    this.pinch = times.length === 2 && { spread: this.spread(), range: this.shown(), centre: (times[0] + times[1]) / 2 };
    this.pointermove(event);
  }

  pointermove(event) {
    const place = (this.pointer = this.placeOf(event));
    if (this.fingers.has(event.pointerId)) this.fingers.set(event.pointerId, place);
    this.selection.hidden = !this.drag;
    if (this.pinch) {
      const { spread, range, centre } = this.pinch;
      const [from, to] = range.map((time) => centre + ((time - centre) * spread) / this.spread());
      const [first, last] = this.extent();
      return this.axis.zoomTo(from <= first && to >= last ? null : [from, to]);
    }
    if (this.drag) {
      const [left, width] = [Math.min(this.drag[0], place[0]), Math.abs(this.drag[0] - place[0])];
      Object.assign(this.selection.style, { left: `${left}px`, width: `${width}px` });
    }
    this.axis.pointAt(this.timeAt(place));
  }

  pointerup(event) {
    const [start, end] = [this.drag, this.placeOf(event)];
    this.pointercancel(event);
    if (!start || Math.abs(start[0] - end[0]) < LEAST_DRAG_PX) return;
    this.axis.zoomTo([this.timeAt(start), this.timeAt(end)].sort((one, other) => one - other));
  }

  pointercancel(event) {
    this.fingers.delete(event.pointerId);
    this.drag = this.pinch = false;
    this.selection.hidden = true;
  }

  // A finger has to lift before its owner can read what is under it.
  pointerleave(event) {
    if (event.pointerType !== "mouse") return;
    this.pointer = null;
    this.axis.pointAt(null);
  }

  dblclick() {
    this.axis.zoomTo(null);
  }
}
customElements.define("flight-plot", Plot);

// A browser lays a page out for paper without telling its scripts, so the plots are drawn to that width first.
for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    document.documentElement.classList.toggle("printing", type === "beforeprint");
    for (const alarm of document.querySelectorAll("details.alert:not(.info)")) alarm.open ||= type === "beforeprint";
    for (const plot of document.querySelectorAll(".plot")) plot.fit();
  });
}
