// Lays steps out in rows of a fixed width, in the order in which they run, so that a graph of any size reads like a list.
// A training step has hundreds of edges from its forward to its backward pass at once, which no drawing could keep apart.
// So only near edges are drawn, in the gutters between columns, and each step counts its far ones.
const STEP_HEIGHT = 52;
const ROW_GAP = 26;
const ROW_HEIGHT = STEP_HEIGHT + ROW_GAP;

function layOutGraph(steps, width) {
  const LANES = 4;
  const LANE_WIDTH = 5;
  const GUTTER = (LANES + 1) * LANE_WIDTH;
  const FARTHEST_ROWS = 10;
  const columnCount = Math.max(2, Math.min(5, Math.floor(width / 200)));
  const pitch = (width - GUTTER) / columnCount;
  const stepWidth = pitch - GUTTER;
  const nodes = [];
  const rows = [[]];
  const busyUntil = new Map(); // for each lane, the last row that an edge takes it to

  // A step shares a row with the ones before it, unless it reads them. It stands as near as it can to its latest source.
  function place(step, number) {
    const sources = step.sources.map(source => nodes[source]);
    if (rows.at(-1).length === columnCount || sources.some(source => source.row === rows.length - 1)) rows.push([]);
    const wanted = sources.at(-1)?.column ?? (columnCount - 1) / 2;
    const free = [...Array(columnCount).keys()].filter(column => rows.at(-1).every(node => node.column !== column));
    const column = largest(free, candidate => -Math.abs(candidate - wanted));
    const row = rows.length - 1;
    const node = { number, row, column, x: GUTTER + column * pitch, y: ROW_GAP / 2 + row * ROW_HEIGHT, edges: [], farIn: 0, farOut: 0 };
    rows.at(-1).push(node);
    nodes.push(node);
    return node;
  }

  // The x along which an edge passes the rows between its ends, if there is room.
  function findLane(from, to) {
    const isClear = column => rows.slice(from.row + 1, to.row).every(row => row.every(node => node.column !== column));
    const gutters = from.column > to.column ? [to.column + 1, to.column] : [to.column, to.column + 1];
    const candidates = [
      ...[to, from].filter(node => isClear(node.column)).map(node => node.x + stepWidth / 2),
      ...gutters.flatMap(gutter => Array.from({ length: LANES }, (_, lane) => gutter * pitch + (lane + 1) * LANE_WIDTH)),
    ];
    const lane = candidates.find(x => (busyUntil.get(x) ?? 0) <= from.row);
    busyUntil.set(lane, to.row);
    return lane;
  }

  function connect(from, to) {
    const [x1, y1, x2, y2] = [from.x + stepWidth / 2, from.y + STEP_HEIGHT, to.x + stepWidth / 2, to.y];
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

  steps.forEach((step, number) => {
    const node = place(step, number);
    for (const source of [...step.sources].reverse()) connect(nodes[source], node);
  });
  return { nodes, rows, stepWidth, farthestRows: FARTHEST_ROWS };
}
