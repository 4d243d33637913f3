// The heading, and the tables at the foot of the page.
{
  const FIRST_ROWS = 12;
  const MORE_ROWS = 200;
  const ofKind = (...kinds) => activities.filter(one => kinds.includes(one.kind) && one.calls > 0).sort(bySeconds);
  const mean = one => (one.calls > 0 ? formatSeconds(one.seconds / one.calls) : "");
  const identity = (one, kind) => JSON.stringify([kind, one.name, one.shape, one.sites.map(lineKey)]);
  const byIdentity = new Map(activities.map(one => [identity(one, one.kind), one]));
  const relative = (one, kind) => byIdentity.get(identity(one, kind)) ?? { calls: 0, seconds: 0, own_seconds: 0, longest: 0 };
  const rowsShown = [];

  function showHeading() {
    document.title = `weft explain: ${profile.script}`;
    byId("script").textContent = profile.script;
    const peak = largest(profile.ranks, rank => rank.peak_bytes);
    const facts = [`Ran for ${formatSeconds(Math.max(...profile.ranks.map(rank => sum(rank.parts))))}`];
    if (profile.status !== 0) facts.push(`ended with status ${profile.status}`);
    const answered = profile.ranks.length < profile.rank_count ? `${profile.ranks.length} of ` : "";
    if (profile.rank_count > 1) facts.push(`sums over ${answered}${profile.rank_count} ranks`);
    facts.push(...["break", "retrace"].map((noun, type) =>
      formatCount(sum(profile.findings, finding => (finding.type === type ? finding.count : 0)), noun)));
    facts.push(`peak memory ${formatBytes(peak.peak_bytes)} in tensors`);
    byId("outcome").append(facts.join(" · "), ...(peak.peak_site.line > 0 ? [", at ", lineLink(peak.peak_site)] : []));
    partTimes.forEach((seconds, part) => {
      if (seconds <= 0) return;
      const style = `flex: ${(100 * seconds) / totalSeconds}; --colour: var(${partColour(part)})`;
      byId("parts").append(element("span", { style }));
      const figures = element("span", { class: "faint" }, `${formatSeconds(seconds)}, ${formatShare(seconds)}`);
      byId("legend").append(element("li", {}, swatch(partColour(part)), `${profile.part_names[part]} `, figures));
    });
  }

  // Each column is a title, a function from an item to the cell's contents, and the cell's class.
  function addTable(id, title, items, columns, leftOut = 0) {
    if (items.length === 0) return;
    const body = element("tbody");
    const more = element("button", { class: "link more", onclick: () => extend(MORE_ROWS) });
    function extend(count) {
      for (const item of items.slice(body.rows.length, body.rows.length + count)) {
        const row = element("tr", {}, columns.map(([, cell, kind = "figure"]) => element("td", { class: kind }, cell(item))));
        rowsShown.push([row, item]);
        body.append(row);
      }
      more.textContent = `${formatCount(items.length - body.rows.length)} more`;
      more.hidden = body.rows.length === items.length;
    }
    extend(FIRST_ROWS);
    const titles = columns.map(([name, , kind = "figure"]) => element("th", { class: kind, scope: "col" }, name));
    const head = element("tr", {}, titles);
    const remark = element("span", { class: "faint" }, leftOut > 0 ? `${formatCount(leftOut)} more were not kept` : "");
    byId("tables").append(
      element("section", { id },
        element("div", { class: "bar" }, element("h2", {}, title), remark),
        element("div", { class: "scroller" }, element("table", {}, element("thead", {}, head), body)),
        more));
  }

  const nameColumn = title => [title, one => [swatch(one.colour), activityLink(one.name, one)], "prose"];
  const linesColumn = ["lines", one => one.sites.slice(0, 3).flatMap(site => [lineLink(site), " "]), "text"];
  const callsColumn = ["calls", one => formatCount(one.calls)];
  const bytesColumn = ["bytes", one => formatBytes(one.bytes / one.calls)];
  const shapeColumn = ["shape", one => one.shape, "text"];

  function addFunctions() {
    const running = one => one.seconds - relative(one, "tracing").seconds;
    const columns = [
      nameColumn("function"),
      callsColumn,
      ["time", one => formatSeconds(running(one))],
      ["each", one => formatSeconds(running(one) / one.calls)],
      ["graphs", one => formatCount(profile.graphs.filter(graph => graph.function === one.id).length)],
      ["traces", one => formatCount(relative(one, "tracing").calls)],
      ["to compile", one => formatSeconds(relative(one, "tracing").own_seconds + relative(one, "compiling").own_seconds)],
      linesColumn,
    ];
    addTable("functions", "Compiled functions", ofKind("call"), columns, profile.graphs_left_out);
  }

  function addFindings() {
    const findings = [...profile.findings].sort((a, b) => b.count - a.count);
    const ranks = finding => (finding.ranks.length < profile.ranks.length ? ` on rank ${finding.ranks.join(", ")}` : "");
    const columns = [
      ["what", finding => FINDING_NAMES[finding.type], "text"],
      ["where", finding => lineLink(finding.site, `${describeSite(finding.site)}:${finding.site.column}`), "text"],
      ["in", finding => activities[finding.function].name + ranks(finding), "text"],
      ["times", finding => formatCount(finding.count)],
      ["why", finding => [finding.reason, element("div", { class: "faint" }, finding.hint)], "prose"],
    ];
    addTable("findings", "Breaks and retraces", findings, columns, profile.findings_left_out);
  }

  function addWork(id, title, items) {
    addTable(id, title, items, [
      nameColumn("ops"),
      ["time", one => formatSeconds(one.seconds)],
      ["share", one => formatShare(one.seconds)],
      callsColumn,
      ["each", mean],
      bytesColumn,
      ["GB/s", one => formatRate(one.bytes, one.seconds)],
      ["GFLOP/s", one => formatRate(one.flops, one.seconds)],
      shapeColumn,
      linesColumn,
    ]);
  }

  function addCollectives() {
    const wait = one => relative(one, "wait");
    addTable("collectives", "Collectives", ofKind("collective").sort((a, b) => bySeconds(wait(a), wait(b))), [
      nameColumn("collective"),
      callsColumn,
      bytesColumn,
      ["to start", one => formatSeconds(one.seconds)],
      ["blocked", one => formatSeconds(wait(one).seconds)],
      ["each", one => mean(wait(one))],
      ["longest", one => (wait(one).calls > 0 ? `${formatSeconds(wait(one).longest)} on rank ${wait(one).longest_rank}` : "")],
      shapeColumn,
      linesColumn,
    ]);
  }

  function addRanks() {
    addTable("ranks", "Time by rank", profile.rank_count > 1 ? profile.ranks : [], [
      ["rank", rank => `${rank.number}`],
      ...profile.part_names.map((name, part) => [name, rank => formatSeconds(rank.parts[part])]),
      ["peak memory", rank => formatBytes(rank.peak_bytes)],
    ]);
  }

  showHeading();
  addFunctions();
  addFindings();
  addWork("kernels", "Kernels and library calls in graphs", ofKind("kernel", "library"));
  addWork("eager", "Eager ops", ofKind("eager"));
  addCollectives();
  addRanks();
  selectionListeners.push(() => {
    for (const [row, item] of rowsShown) row.classList.toggle("related", selection.activities.has(item));
  });
}
