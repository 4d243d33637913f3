// Every rank's spans on one clock, in nanoseconds. A rank has its memory, a lane for each depth, and some for collectives.
{
  const [AXIS, LANE, MEMORY, NARROWEST, FLIGHT_LANES] = [20, 18, 22, 200, 4];
  const canvas = byId("timeline");
  const tracks = [];
  let height = AXIS;
  for (const rank of profile.ranks) {
    const spans = rank.spans.map(([id, step, depth, start, duration, memory]) => (
      { activity: activities[id], step, depth, start: rank.start + start, end: rank.start + start + duration, memory, rank }));
    const depths = 1 + Math.max(0, largest(spans, span => span.depth)?.depth ?? 0);
    for (const span of spans) span.y = height + MEMORY + LANE * span.depth;
    const flightEnds = [];
    for (const span of spans.filter(one => one.depth < 0).sort((a, b) => a.start - b.start)) {
      const free = flightEnds.findIndex(end => end <= span.start);
      const lane = free >= 0 ? free : Math.min(flightEnds.length, FLIGHT_LANES - 1);
      flightEnds[lane] = span.end;
      span.y = height + MEMORY + LANE * (depths + lane);
    }
    const lanes = depths + flightEnds.length;
    tracks.push({ rank, top: height, height: MEMORY + lanes * LANE + 6, spans });
    height += tracks.at(-1).height;
  }
  const allSpans = tracks.flatMap(track => track.spans).sort((a, b) => a.start - b.start);
  const lastMoment = Math.max(NARROWEST, largest(allSpans, span => span.end)?.end ?? 0);
  let view = { start: 0, length: lastMoment };

  const xOf = time => ((time - view.start) / view.length) * canvas.clientWidth;
  const timeAt = x => view.start + (x / canvas.clientWidth) * view.length;
  const isInView = span => span.end >= view.start && span.start <= view.start + view.length;

  function drawAxis(context, colours) {
    const rough = (view.length * 110) / canvas.clientWidth;
    const power = 10 ** Math.floor(Math.log10(rough));
    const tick = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
    for (let offset = 0; offset < view.length; offset += tick) {
      context.fillStyle = colours("--rule");
      context.fillRect(xOf(view.start + offset), 0, 1, height);
      context.fillStyle = colours("--faint");
      if (offset > 0) context.fillText(`+${formatSeconds(offset / 1e9)}`, xOf(view.start + offset) + 4, 14);
    }
  }

  function drawBackground(context, colours, { rank, top, height, spans }) {
    context.fillStyle = colours("--related");
    context.beginPath();
    context.moveTo(0, top + MEMORY - 2);
    let y = top + MEMORY - 2;
    for (const span of spans) {
      const x = Math.max(0, Math.min(xOf(span.end), canvas.clientWidth));
      const next = top + (MEMORY - 2) * (1 - span.memory / (rank.peak_bytes || 1));
      if (Math.abs(next - y) < 0.5) continue;
      context.lineTo(x, y);
      context.lineTo(x, (y = next));
    }
    context.lineTo(canvas.clientWidth, y);
    context.lineTo(canvas.clientWidth, top + MEMORY - 2);
    context.fill();
    context.fillStyle = colours("--faint");
    const name = profile.rank_count > 1 ? `rank ${rank.number}, ` : "";
    context.fillText(`${name}memory up to ${formatBytes(rank.peak_bytes)}`, 6, top + 14);
    const [left, right] = [Math.max(0, xOf(rank.start + rank.gap_start)), xOf(rank.start + rank.gap_end)];
    if (rank.spans_left_out === 0 || right - left < 160) return;
    context.fillText(`${formatCount(rank.spans_left_out, "event")} left out`, left + 8, top + height - 10);
  }

  function drawSpan(context, colours, span) {
    const left = Math.max(xOf(span.start), 0);
    const width = Math.max(Math.min(xOf(span.end), canvas.clientWidth) - left - 0.5, 0.5);
    context.fillStyle = colours(span.activity.colour);
    context.fillRect(left, span.y, width, LANE - 2);
    if (selection.activities.has(span.activity)) {
      context.fillStyle = colours("--text");
      context.fillRect(left, span.y + LANE - 4, Math.max(width, 1), 3);
    }
    if (width < 30) return;
    context.fillStyle = colours("--ink");
    const title = span.depth < 0 ? `${span.activity.title} in flight` : span.activity.title;
    context.fillText(title.slice(0, (width - 6) / 6.7), left + 3, span.y + 12);
  }

  function draw() {
    const context = clearCanvas(canvas);
    const known = {};
    const colours = name => (known[name] ??= cssValue(name));
    context.font = `11px ${colours("--mono")}`;
    drawAxis(context, colours);
    for (const track of tracks) drawBackground(context, colours, track);
    for (const span of allSpans) if (isInView(span)) drawSpan(context, colours, span);
    if (selection.span) {
      const { start, end, y } = selection.span;
      Object.assign(context, { strokeStyle: colours("--text"), lineWidth: 2 });
      context.strokeRect(xOf(start), y, xOf(end) - xOf(start), LANE - 2);
    }
    byId("timeline-range").textContent = `${formatSeconds(view.length / 1e9)} from ${formatSeconds(view.start / 1e9)}`;
  }

  function setView(start, wanted) {
    const length = Math.max(NARROWEST, Math.min(wanted, lastMoment));
    view = { start: Math.max(0, Math.min(start, lastMoment - length)), length };
    draw();
  }

  const focalTime = () => (selection.span && isInView(selection.span) ? selection.span.start : view.start + view.length / 2);

  function zoom(factor, centre = focalTime()) {
    setView(centre - (centre - view.start) * factor, view.length * factor);
  }

  // Of the function that took longest, the call of median length: a step of training, once it has warmed up.
  const isWhole = ({ start, end, rank }) => start >= rank.start + rank.gap_end || end <= rank.start + rank.gap_start;
  const calls = allSpans.filter(span => span.activity.kind === "call" && isWhole(span));
  const busiest = largest(calls, span => span.activity.seconds)?.activity;
  const byLength = calls.filter(span => span.activity === busiest).sort((a, b) => a.end - a.start - (b.end - b.start));
  const typicalCall = byLength[Math.floor((byLength.length - 1) / 2)];
  const frame = ({ start, end }) => setView(start - (end - start) * 0.02, (end - start) * 1.04);

  function selectSpan(span) {
    if (!span) return;
    const holds = outer => outer.rank === span.rank && outer.start <= span.start && outer.end >= span.end;
    const around = span.step >= 0 ? allSpans.find(outer => outer.activity.kind === "graph" && holds(outer)) : undefined;
    const graph = profile.graphs.find(one => one.activity === around?.activity.id && one.ranks.includes(span.rank.number));
    select({ span, activity: span.activity, graph, step: graph && span.step });
  }

  function follow() {
    const isChosen = span => (selection.span ? span === selection.span : selection.activities.has(span.activity));
    const chosen = allSpans.filter(span => isChosen(span) && (selection.step === undefined || span.step === selection.step));
    const last = chosen.at(-1);
    if (!last || chosen.some(isInView)) return draw();
    const length = Math.max(view.length, (last.end - last.start) * 1.2);
    setView((last.start + last.end - length) / 2, length);
  }

  function spanAt(x, y) {
    const distance = span => Math.max(xOf(span.start) - x, x - xOf(span.end), 0);
    return largest(allSpans.filter(span => y >= span.y && y < span.y + LANE && distance(span) < 4), span => -distance(span));
  }

  function moveAlong(distance) {
    const share = span => Math.min(span.end, view.start + view.length) - Math.max(span.start, view.start);
    if (!selection.span) return selectSpan(largest(allSpans, share));
    const lane = allSpans.filter(span => span.y === selection.span.y);
    selectSpan(lane[lane.indexOf(selection.span) + distance]);
  }

  function moveAcross(direction) {
    if (!selection.span) return moveAlong(0);
    const { start, end, y } = selection.span;
    const beside = allSpans.filter(span => (span.y - y) * direction > 0 && span.start <= end && span.end >= start);
    selectSpan(largest(beside, span => -Math.abs(span.y - y)));
  }

  let press = null;
  canvas.onpointerdown = event => {
    press = { x: event.offsetX, start: view.start, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    if (!press) {
      const span = spanAt(event.offsetX, event.offsetY);
      const length = span && formatSeconds((span.end - span.start) / 1e9);
      canvas.title = span ? `${span.activity.title}, ${length}` : "Drag to move. Ctrl and the wheel zoom.";
    } else if ((press.hasMoved ||= Math.abs(event.offsetX - press.x) > 4)) {
      setView(press.start - (timeAt(event.offsetX) - timeAt(press.x)), view.length);
    }
  };
  canvas.onpointerup = event => {
    if (press && !press.hasMoved) selectSpan(spanAt(event.offsetX, event.offsetY));
    press = null;
  };
  canvas.onpointercancel = () => (press = null);
  canvas.onwheel = event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** (event.deltaY / 150), timeAt(event.offsetX));
  };
  const [zoomIn, zoomOut] = [() => zoom(0.5), () => zoom(2)];
  onKeys(canvas, {
    ArrowRight: () => moveAlong(1),
    ArrowLeft: () => moveAlong(-1),
    ArrowDown: () => moveAcross(1),
    ArrowUp: () => moveAcross(-1),
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
  });
  byId("zoom-in").onclick = zoomIn;
  byId("zoom-out").onclick = zoomOut;
  byId("zoom-all").onclick = () => setView(0, lastMoment);
  byId("zoom-call").onclick = () => frame(typicalCall);
  byId("zoom-call").hidden = !typicalCall;
  canvas.style.height = `${height}px`;
  onAppearanceChange(draw);
  selectionListeners.push(follow);
  frame(typicalCall ?? { start: 0, end: lastMoment });
}
