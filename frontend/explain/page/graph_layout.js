// Lays steps out in rows that fit the pane, in the order in which they run, so that a graph of any size reads like a list.
// A training step has hundreds of edges from its forward to its backward pass at once, which no drawing could keep apart.
// So only near edges are drawn, in lanes along both margins, and each step counts its far ones.
const STEP_HEIGHT = 52;
const ROW_GAP = 26;
const ROW_HEIGHT = STEP_HEIGHT + ROW_GAP;

function layOutGraph(steps, width) {
  const [LANE_WIDTH, STEP_GAP, NARROWEST_STEP, WIDEST_STEP, FARTHEST_ROWS] = [6, 10, 170, 260, 12];
  const laneCount = width < 450 ? 3 : 6;
  const room = width - 2 * LANE_WIDTH * (laneCount + 1);
  const longestRow = Math.max(2, Math.floor(room / NARROWEST_STEP));
  const centre = node => node.x + node.width / 2;
  const nodes = [];
  const rows = [];
  const busyUntil = new Map(); // for each lane, the last row that an edge takes it to

  // A step shares a row with the ones before it, unless it reads them.
  function addToRow(step, number) {
    const sources = step.sources.map(source => nodes[source]);
    const row = rows.at(-1);
    if (!row || row.length === longestRow || sources.some(source => source.row === rows.length - 1)) rows.push([]);
    const y = ROW_GAP / 2 + (rows.length - 1) * ROW_HEIGHT;
    nodes.push({ number, sources, row: rows.length - 1, y, edges: [], farIn: 0, farOut: 0 });
    rows.at(-1).push(nodes.at(-1));
  }

  // A row is centred, and its steps stand in the order of their latest sources, which saves crossings.
  function spread(row) {
    const pitch = Math.min((room + STEP_GAP) / row.length, WIDEST_STEP + STEP_GAP);
    const pull = node => (node.sources.length > 0 ? centre(node.sources.at(-1)) : width / 2);
    [...row].sort((a, b) => pull(a) - pull(b)).forEach((node, position) => {
      node.x = (width + STEP_GAP - pitch * row.length) / 2 + position * pitch;
      node.width = pitch - STEP_GAP;
    });
  }

  // The x along which an edge passes the rows between its ends, if there is room. It keeps as near to them as it can.
  function findLane(from, to) {
    const reach = Math.max(...rows.slice(from.row + 1, to.row).flat().map(node => width / 2 - node.x));
    const sides = centre(from) + centre(to) > width + 1 ? [1, -1] : [-1, 1];
    for (let distance = LANE_WIDTH * Math.ceil(reach / LANE_WIDTH + 0.5); distance < width / 2; distance += LANE_WIDTH) {
      const lane = sides.map(side => width / 2 + side * distance).find(x => (busyUntil.get(x) ?? 0) <= from.row + 1);
      if (lane === undefined) continue;
      busyUntil.set(lane, to.row + 1);
      return lane;
    }
    return undefined;
  }

  function connect(from, to) {
    const [x1, y1, x2, y2] = [centre(from), from.y + STEP_HEIGHT, centre(to), to.y];
    const bend = (startX, y, endX) => `C${startX},${y + ROW_GAP * 0.7} ${endX},${y + ROW_GAP * 0.3} ${endX},${y + ROW_GAP}`;
    let path = bend(x1, y1, x2);
    if (to.row > from.row + 1) {
      const lane = to.row - from.row <= FARTHEST_ROWS ? findLane(from, to) : undefined;
      if (lane === undefined) {
        from.farOut += 1;
        to.farIn += 1;
        return;
      }
      path = `${bend(x1, y1, lane)}V${y2 - ROW_GAP}${bend(lane, y2 - ROW_GAP, x2)}`;
    }
    to.edges.push({ from: from.number, path: `M${x1},${y1}${path}m-3,-5l3,5l3,-5` });
  }

  steps.forEach(addToRow);
  rows.forEach(spread);
  for (const node of nodes) for (const source of [...node.sources].reverse()) connect(source, node);
  return { nodes, rows, farthestRows: FARTHEST_ROWS };
}
