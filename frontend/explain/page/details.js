// Says what is selected, with links to what it is related to.
{
  const LINKS_OF_A_KIND = 5;

  function linkList(title, links) {
    if (links.length === 0) return [];
    const rest = links.length > LINKS_OF_A_KIND ? [element("span", {}, `and ${links.length - LINKS_OF_A_KIND} more`)] : [];
    return [element("span", { class: "faint" }, title), ...links.slice(0, LINKS_OF_A_KIND), ...rest];
  }

  function describeLine(line) {
    const facts = [`${formatSeconds(line.seconds)}, ${formatShare(line.seconds)} of the run`];
    if (line.backward > 0) facts.push(`${formatSeconds(line.backward)} of it backward`);
    const title = one => `${one.title}${one.sites[0].is_backward ? " backward" : ""} (${formatSeconds(one.seconds)})`;
    const links = line.activities.filter(one => one.seconds > 0).sort(bySeconds).map(one => activityLink(title(one), one));
    return [[element("b", {}, describeSite(line)), facts.join(" · ")], linkList("work", links)];
  }

  function describeFigures(activity) {
    const { calls, seconds, bytes, flops } = activity;
    const facts = [activity.shape, `${formatSeconds(seconds)}${calls > 0 ? ` in ${formatCount(calls, "call")}` : ""}`];
    if (bytes > 0) facts.push(`${formatBytes(bytes / calls)} each`);
    if (bytes > 0 && activity.colour !== "--communication") facts.push(`${formatRate(bytes, seconds)} GB/s`);
    if (flops > 0) facts.push(`${formatRate(flops, seconds)} GFLOP/s`);
    const { span } = selection;
    if (span) facts.push(`this one took ${formatSeconds((span.end - span.start) / 1e9)} on rank ${span.rank.number}`);
    return facts.filter(Boolean).join(" · ");
  }

  function describeActivity({ activity, graph, step }) {
    const links = linkList("from", activity.sites.map(site => lineLink(site)));
    if (graph) {
      const stepLink = number => link(activities[graph.steps[number].activity].title, { graph, step: number }, "graph");
      const readers = graph.steps.flatMap((other, number) => (other.sources.includes(step) ? [number] : []));
      links.push(...linkList("reads", graph.steps[step].sources.map(stepLink)), ...linkList("read by", readers.map(stepLink)));
    }
    return [[element("b", {}, swatch(activity.colour), activity.title), describeFigures(activity)], links];
  }

  selectionListeners.push(() => {
    const paragraphs = selection.line ? describeLine(selection.line) : describeActivity(selection);
    byId("details").replaceChildren(...paragraphs.map(children => element("p", {}, children)));
  });
}
