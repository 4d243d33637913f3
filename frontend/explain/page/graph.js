// One graph at a time. Only the rows in sight exist as elements.
if (profile.graphs.length === 0) {
  byId("graph-section").hidden = true;
} else {
  const SVG = "http://www.w3.org/2000/svg";
  const FAR_EDGES = "\nThe arrows count edges too far to draw: select the step to follow them.";
  const pane = byId("graph");
  const map = byId("graph-map");
  const holder = pane.appendChild(element("div"));
  const graphs = [...profile.graphs].sort(bySeconds);
  let graph, layout, longest;

  const chosenStep = () => (selection.graph === graph ? selection.step : undefined);
  const isRelated = step => selection.activities.has(activities[step.activity]);

  function stepElement(node) {
    const step = graph.steps[node.number];
    const activity = activities[step.activity];
    const pair = (left, right, kind) => element("div", { class: kind }, left, element("span", {}, right));
    const far = (node.farIn ? `↑${node.farIn}` : "") + (node.farOut ? ` ↓${node.farOut}` : "");
    const box = `left: ${node.x}px; top: ${node.y}px; width: ${node.width}px; height: ${STEP_HEIGHT}px`;
    const attributes = {
      id: `step-${node.number}`,
      class: isRelated(step) ? "step related" : "step",
      role: "option",
      "aria-selected": node.number === chosenStep(),
      title: `${activity.title}\n${activity.shape}${far ? FAR_EDGES : ""}`,
      style: `${box}; --colour: var(${activity.colour}); --share: ${(100 * step.seconds) / longest || 0}%`,
      onclick: () => select({ graph, step: node.number }),
    };
    return element("div", attributes,
      pair(element("b", {}, activity.title), graph.runs > 0 ? formatSeconds(step.seconds / graph.runs) : "", ""),
      pair(element("span", {}, activity.shape.replaceAll(", ", ",")), "", "faint"),
      pair(element("span", {}, activity.sites.map(describeSite)[0] ?? ""), far, "faint"));
  }

  function edgesElement(nodes) {
    const svg = document.createElementNS(SVG, "svg");
    for (const node of nodes) {
      for (const edge of node.edges) {
        const path = svg.appendChild(document.createElementNS(SVG, "path"));
        path.setAttribute("d", edge.path);
        path.classList.toggle("chosen", [edge.from, node.number].includes(chosenStep()));
      }
    }
    return svg;
  }

  function drawMap(visible) {
    const context = clearCanvas(map);
    const [height, pitch] = [map.clientHeight, map.clientWidth / graph.steps.length];
    const [plain, accent] = [cssValue("--edge"), cssValue("--accent")];
    context.fillStyle = cssValue("--related");
    if (visible.length > 0) context.fillRect(visible[0].number * pitch, 0, Math.max(2, visible.length * pitch), height);
    graph.steps.forEach((step, number) => {
      const bar = 2 + ((height - 4) * step.seconds) / longest;
      context.fillStyle = isRelated(step) ? accent : plain;
      context.fillRect(number * pitch, height - bar, Math.max(pitch * 0.8, 0.5), bar);
    });
  }

  function draw() {
    const first = Math.floor(pane.scrollTop / ROW_HEIGHT);
    const end = Math.ceil((pane.scrollTop + pane.clientHeight) / ROW_HEIGHT);
    const nodes = layout.rows.slice(Math.max(0, first - 1), end + layout.farthestRows).flat();
    holder.replaceChildren(edgesElement(nodes), ...nodes.map(stepElement));
    pane.setAttribute("aria-activedescendant", chosenStep() === undefined ? "" : `step-${chosenStep()}`);
    drawMap(layout.rows.slice(first, end).flat());
  }

  function show(next) {
    if (next !== graph) pane.scrollTop = 0;
    graph = next;
    byId("graph-choice").selectedIndex = graphs.indexOf(graph);
    layout = layOutGraph(graph.steps, pane.clientWidth);
    longest = largest(graph.steps, step => step.seconds)?.seconds;
    holder.style.height = `${layout.rows.length * ROW_HEIGHT}px`;
    draw();
  }

  function follow() {
    const fits = candidate => candidate.steps.some(isRelated) || activities[candidate.activity] === selection.activity;
    const wanted = selection.graph ?? [graph, ...graphs].find(fits);
    if (wanted && wanted !== graph) show(wanted);
    const related = graph.steps.filter(isRelated);
    const node = layout.nodes[chosenStep() ?? graph.steps.indexOf(largest(related, step => activities[step.activity].seconds))];
    if (node) reveal(pane, node.y, STEP_HEIGHT);
    draw();
  }

  function go(step) {
    if (graph.steps.length > 0) select({ graph, step: Math.max(0, Math.min(step, graph.steps.length - 1)) });
  }

  function move(distance) {
    const firstInSight = layout.rows[Math.ceil(pane.scrollTop / ROW_HEIGHT)]?.[0]?.number ?? 0;
    go(chosenStep() === undefined ? firstInSight : chosenStep() + distance);
  }

  for (const one of graphs) {
    const ranks = one.ranks.length < profile.ranks.length ? ` on rank ${one.ranks.join(", ")}` : "";
    const figures = `${formatCount(one.steps.length, "step")}, ${formatCount(one.runs, "run")}`;
    byId("graph-choice").append(new Option(`${activities[one.activity].name}${ranks}: ${figures}`));
  }
  byId("graph-choice").onchange = event => show(graphs[event.target.selectedIndex]);
  map.onclick = event => go(Math.floor((event.offsetX / map.clientWidth) * graph.steps.length));
  pane.onscroll = draw;
  const [next, previous] = [() => move(1), () => move(-1)];
  onKeys(pane, { ArrowDown: next, ArrowRight: next, ArrowUp: previous, ArrowLeft: previous });
  onKeys(pane, { Home: () => go(0), End: () => go(Infinity) });
  onAppearanceChange(() => show(graph));
  selectionListeners.push(follow);
  show(graphs[0]);
}
