// One file at a time, with each line's time and findings.
{
  const NOTES_OF_A_LINE = 4;
  const KEYWORDS = "and as assert break class continue def del elif else except finally for from global if import in is lambda " +
    "nonlocal not or pass raise return try while with yield None True False";
  const STRING = /"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/.source;
  const TOKEN = new RegExp(`(?<comment>#.*)|(?<string>${STRING})|\\b(?<keyword>${KEYWORDS.replaceAll(" ", "|")})\\b`, "g");
  const pane = byId("source");
  const longest = largest([...lines.values()], line => line.seconds)?.seconds;
  let shownFile = null;
  let rows = new Map(); // from each annotated line of that file, in order

  // For each line, its texts and coloured spans.
  function colourCode(text) {
    const coloured = [[]];
    const add = (piece, kind) =>
      piece.split("\n").forEach((part, i) => {
        if (i > 0) coloured.push([]);
        if (part) coloured.at(-1).push(kind ? element("span", { class: kind }, part) : part);
      });
    let position = 0;
    for (const match of text.matchAll(TOKEN)) {
      add(text.slice(position, match.index));
      add(match[0], Object.keys(match.groups).find(kind => match.groups[kind]));
      position = match.index + match[0].length;
    }
    add(text.slice(position));
    return coloured;
  }

  function noteOf(finding) {
    const title = element("b", {}, `${FINDING_NAMES[finding.type]}, ${formatCount(finding.count, "time")}: `);
    return element("div", { class: "note" }, title, finding.reason, finding.hint ? `. Hint: ${finding.hint}.` : "");
  }

  function annotate(row, line) {
    const colour = partColour(line.parts.indexOf(Math.max(...line.parts)));
    row.firstChild.textContent = line.seconds > 0 ? formatSeconds(line.seconds) : "";
    row.firstChild.style = `--share: ${(100 * line.seconds) / longest}%; --colour: var(${colour})`;
    Object.assign(row, { id: `line-${line.line}`, role: "option", onclick: () => select({ line }) });
    rows.set(line, row);
    row.after(...line.findings.slice(0, NOTES_OF_A_LINE).map(noteOf));
  }

  function showFile(file) {
    shownFile = byId("file").value = file;
    rows = new Map();
    const holder = element("div");
    colourCode(profile.sources[file]).forEach((pieces, i) => {
      const cells = [element("span", { class: "time" }), element("span", { class: "number" }, `${i + 1}`)];
      const row = holder.appendChild(element("div", { class: "line" }, cells, element("code", {}, pieces)));
      const line = lines.get(lineKey({ file, line: i + 1 }));
      if (line) annotate(row, line);
    });
    pane.replaceChildren(holder);
    markRows();
  }

  function markRows() {
    for (const [line, row] of rows) {
      row.classList.toggle("related", selection.lines.has(line));
      row.ariaSelected = line === selection.line;
    }
    pane.setAttribute("aria-activedescendant", rows.get(selection.line)?.id ?? "");
  }

  function follow() {
    const [first] = selection.lines;
    if (first && first.file !== shownFile) showFile(first.file);
    markRows();
    if (first) reveal(pane, rows.get(first).offsetTop, rows.get(first).offsetHeight);
  }

  function move(distance) {
    const list = [...rows.keys()];
    const position = list.findIndex(line => selection.lines.has(line)) + distance;
    if (list.length > 0) select({ line: list[Math.max(0, Math.min(position, list.length - 1))] });
  }

  const files = Object.keys(profile.sources);
  byId("file").append(...files.map(file => new Option(file, file)));
  byId("file").hidden = files.length === 0;
  byId("file").onchange = event => showFile(event.target.value);
  if (files.length > 0) showFile(files[0]);
  else pane.append(element("p", { class: "empty" }, "No line ran long enough to be measured."));
  onKeys(pane, { ArrowDown: () => move(1), ArrowUp: () => move(-1), Home: () => move(-Infinity), End: () => move(Infinity) });
  selectionListeners.push(follow);
}
