// Building blocks. Text only ever enters the page as a text node, so no name can become markup.

const ABOUT = JSON.parse(document.querySelector("script.about").textContent);
const COLLATOR = new Intl.Collator("en", { numeric: true });

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

// Redraws only on a change, so that a screen reader is not told the same thing every second.
function fill(node, key, children) {
  if (node.shownKey === key) return;
  node.shownKey = key;
  node.replaceChildren(...children().filter(Boolean));
}

function link(href, ...children) {
  return Object.assign(el("a", children), { href });
}

function button(words, onclick) {
  return Object.assign(el("button", words), { type: "button", onclick });
}

// A path or a channel's name, which may wrap at its separators and so never inside a word.
function breakable(name) {
  return name.split(/([^/_.-]*[/_.-])/).filter(Boolean).flatMap((part) => [part, el("wbr")]);
}

const CIRCLE = "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20z";
// Every state has a word and a shape of its own, so that none depends on colour.
const STATES = {
  healthy: ["Healthy", `${CIRCLE}M7.5 12.5l3 3 6-7`],
  ready: ["Ready", "M12 17V4M7 9l5-5 5 5M4 21h16"],
  partial: ["Partly watched", `${CIRCLE}M12 2v20M12 8h9M12 12h10M12 16h9`],
  warning: ["Warning", "M12 2.5 22.5 21h-21zM12 9.5v5M12 17.7v.1"],
  critical: ["Critical", "M8 2h8l6 6v8l-6 6H8l-6-6V8zM8.5 8.5l7 7M15.5 8.5l-7 7"],
  not_watching: ["Not watching", "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM4 3l16 18"],
  not_watched: ["Not watched", `${CIRCLE}M5 5l14 14`],
  lost: ["Connection lost", "M2 9a15 15 0 0 1 20 0M5.5 13a10 10 0 0 1 13 0M9 16.5a5 5 0 0 1 6 0M12 20v.1M4 3l16 18"],
  connecting: ["Connecting", "M5 12v.1M12 12v.1M19 12v.1"],
  watched: ["OK", "M4.5 12.5l5 5 10-11"],
  degraded: ["Degraded", `${CIRCLE}M12 2v20M12 8h9M12 12h10M12 16h9`],
  disturbed: ["Disturbed", "M2 14h4l3-9 5 15 3-8h5"],
  muted: ["Muted", "M3 9v6h4l5 4V5L7 9zM16 9l6 6M22 9l-6 6"],
  absent: ["Not fitted", "M6 12h12"],
  unknown: ["Unknown", `${CIRCLE}M9 9.5a3 3 0 1 1 3 3v1M12 17v.1`],
  unreadable: ["Unreadable", "M5 2h9l5 5v15H5zM9.5 11.5l5 5M14.5 11.5l-5 5"],
  inspect: ["Inspect", "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM15 15l6 6"],
  steady: ["No finding", "M3 4v16h18M7 12h14"],
  info: ["Info", `${CIRCLE}M12 11v6M12 7.5v.1`],
};

function icon(state) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", STATES[state][1]);
  svg.append(path);
  return svg;
}

function badge(state) {
  return el(`span.badge.${state}`, icon(state), STATES[state][0]);
}

function subsystemName(name) {
  return { imu: "IMU", gps: "GPS" }[name] || sentence(name);
}

// Backticks mark a command for a terminal.
function sentence(text) {
  return (text.charAt(0).toUpperCase() + text.slice(1)).replace(/`(.*?)`/g, "“$1”");
}

function date(utc) {
  return `${utc.slice(0, 10)} ${utc.slice(11, 16)} UTC`;
}

// How an SI unit is shown. A number with no unit is a ratio.
function familiar(unit) {
  const [shown, factor, offset] = ABOUT.units[unit] || [unit || "ratio", 1, 0];
  return { unit: shown, factor, offset };
}

function quantity(number, unit) {
  return ["°", "°/s"].includes(unit) ? `${number}${unit}` : `${number} ${unit}`.trim();
}

function largest(values, least = -Infinity) {
  return values.reduce((most, value) => (value !== null && value > most ? value : most), least);
}

function seconds(time) {
  return `${time.toFixed(1)} s`;
}

function duration(time) {
  const whole = Math.round(time);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

function isAlarm(alert) {
  return alert.severity !== "info" && alert.subsystem !== "link";
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}
