// The profile (see profile.h), its lines, and the one selection that all the parts of the page follow.
const byId = id => document.getElementById(id);
const profile = JSON.parse(byId("profile").textContent);
const activities = profile.activities;
const sum = (items, figure = item => item) => items.reduce((total, item) => total + figure(item), 0);
const largest = (items, figure) => items.reduce((best, item) => (figure(item) > figure(best) ? item : best), items[0]);
const bySeconds = (a, b) => b.seconds - a.seconds;
const partTimes = profile.part_names.map((_, part) => sum(profile.ranks, rank => rank.parts[part]));
const totalSeconds = sum(partTimes);
const FINDING_NAMES = ["Graph break", "Traced again", "Left to the interpreter"];

// Children that are strings become text nodes, so nothing from the script is ever parsed as markup.
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  for (const child of children.flat()) made.append(child);
  return made;
}

const formatNumber = number => number.toFixed(number < 9.995 ? 2 : number < 99.95 ? 1 : 0);
const formatCount = (count, noun) => count.toLocaleString("en") + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
const formatShare = seconds => `${((100 * seconds) / totalSeconds).toFixed(1)}%`;
const formatRate = (amount, seconds) => (amount > 0 && seconds > 0 ? formatNumber(amount / seconds / 1e9) : "");

function formatSeconds(seconds) {
  if (seconds < 0.9995e-3) return `${formatNumber(seconds * 1e6)} µs`;
  return seconds < 0.9995 ? `${formatNumber(seconds * 1e3)} ms` : `${formatNumber(seconds)} s`;
}

function formatBytes(bytes) {
  const unit = Math.min(4, Math.max(0, Math.floor(Math.log10(bytes * 1.0005) / 3)));
  return unit === 0 ? `${Math.round(bytes)} B` : `${formatNumber(bytes / 1000 ** unit)} ${" kMGT"[unit]}B`;
}

const lineKey = site => `${site.line}:${site.file}`;
const baseName = file => file.slice(file.lastIndexOf("/") + 1);
const describeSite = site => `${baseName(site.file)}:${site.line}${site.is_backward ? " backward" : ""}`;
const partColour = part => `--${(profile.part_names[part] ?? "interpreter").split(" ")[0]}`;
const swatch = colour => element("span", { class: "swatch", style: `--colour: var(${colour})` });

// By lineKey. A fused kernel's time is divided among its lines by their numbers of ops.
const lines = new Map();

function lineAt(site) {
  if (!lines.has(lineKey(site))) {
    const parts = partTimes.map(() => 0);
    lines.set(lineKey(site), { file: site.file, line: site.line, seconds: 0, backward: 0, parts, activities: [], findings: [] });
  }
  return lines.get(lineKey(site));
}

function prepareActivity(activity, id) {
  const { name, part } = profile.kinds[activity.kind];
  Object.assign(activity, { id, kind: name, sites: activity.sites.filter(site => site.line > 0) });
  activity.colour = name === "kernel" ? "--kernel" : partColour(part);
  activity.title = ["tracing", "compiling", "guards", "wait"].includes(name) ? `${name} ${activity.name}` : activity.name;
  const weight = sum(activity.sites, site => site.weight);
  for (const site of activity.sites) {
    const line = lineAt(site);
    if (line.activities.at(-1) !== activity) line.activities.push(activity);
    if (part >= partTimes.length) continue;
    const seconds = (activity.own_seconds * site.weight) / weight;
    line.seconds += seconds;
    line.parts[part] += seconds;
    if (site.is_backward) line.backward += seconds;
  }
}

activities.forEach(prepareActivity);
for (const finding of profile.findings) if (finding.site.line > 0) lineAt(finding.site).findings.push(finding);

// What was chosen is a `line`, or an `activity`, perhaps as one `step` of a `graph`, perhaps as one `span` of the timeline.
// `lines` and `activities` hold everything that is related.
let selection = { lines: new Set(), activities: new Set() };
const selectionListeners = [];

function select(choice) {
  const activity = choice.activity ?? activities[choice.graph?.steps[choice.step]?.activity];
  selection = {
    ...choice,
    activity,
    lines: new Set(choice.line ? [choice.line] : activity.sites.map(lineAt)),
    activities: new Set(choice.line ? choice.line.activities : [activity]),
  };
  for (const listener of selectionListeners) listener();
}

// The page opens on the line that took longest, leaving aside what is paid only once.
function selectFirst() {
  const once = ["tracing", "compiling"].map(name => profile.part_names.indexOf(name));
  if (lines.size > 0) select({ line: largest([...lines.values()], line => line.seconds - sum(once, part => line.parts[part])) });
}

// It selects, and takes the reader to the pane that shows the choice.
function link(text, choice, pane = "source") {
  const follow = () => {
    select(choice);
    byId(pane).focus();
  };
  return element("button", { class: "link", onclick: follow }, text);
}

const lineLink = (site, text = describeSite(site)) => (site.line > 0 ? link(text, { line: lineAt(site) }) : "");
const paneOf = activity => (["kernel", "library"].includes(activity.kind) && profile.graphs.length > 0 ? "graph" : "source");
const activityLink = (text, activity) => link(text, { activity }, paneOf(activity));
const cssValue = name => getComputedStyle(document.documentElement).getPropertyValue(name);

// A context that draws in CSS pixels.
function clearCanvas(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function onAppearanceChange(listener) {
  addEventListener("resize", listener);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", listener);
}

// `actions` has a function for each key that `target` takes.
function onKeys(target, actions) {
  target.addEventListener("keydown", event => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  });
}

// Scrolls the pane alone, and only if the stretch is out of its sight.
function reveal(pane, top, height) {
  const isInSight = top >= pane.scrollTop && top + height <= pane.scrollTop + pane.clientHeight;
  if (!isInSight) pane.scrollTop = top - (pane.clientHeight - height) / 2;
}
