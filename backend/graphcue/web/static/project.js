// A project's frame: its state, its tabs, and the polling that keeps the open tab fresh.
import { get, poll } from "./api.js";
import { burdenTab } from "./burden.js";
import { count, fill, h, outside, problem } from "./dom.js";
import { explainTab } from "./explain.js";
import { exportTab } from "./export.js";
import { overviewTab } from "./overview.js";
import { queueTab, reviewTab } from "./lists.js";
import { settingsTab } from "./settings.js";

// A tab is made from the project's API path. It has a `node`, and perhaps `update(status)`.
const TABS = {
  overview: ["Overview", overviewTab],
  queue: ["Queue", queueTab],
  review: ["Review", reviewTab],
  burden: ["Burden", burdenTab],
  settings: ["Settings", settingsTab],
  explanations: ["Explanations", explainTab],
  export: ["Export", exportTab],
};

function banners(status) {
  const long = (work) => work && (work.total || Date.now() / 1000 - work.since > 3);
  const progress = ({ doing = "Computing embeddings", done, total }) =>
    h(
      "p.banner",
      total ? `${doing}: ${count(done)} of ${count(total)}` : doing,
      h("progress", { "aria-label": doing, ...(total ? { max: total, value: done } : {}) }),
    );
  const { answered = 0, in_order = 0 } = status.served ?? {};
  const astray = "Many tasks were served outside graphcue's order. Annotators should press “Label All Tasks”.";
  return [
    status.state === "error" ? problem(status) : status.state !== "ordering" && h("p.banner", status.message),
    status.notices.map((notice) => h("p.banner.warning", notice)),
    answered >= 10 && in_order < 0.8 * answered && h("p.banner.warning", astray),
    status.quality?.stop && h("p.banner.good", "You can stop: the audits show that the target accuracy is reached."),
    [status.progress, status.embedding].filter(long).map(progress),
  ];
}

export function projectPage(project, firstTab, signal) {
  const [heading, notes, body, made] = [h("div.heading"), h("div.stack", { role: "status" }), h("div"), {}];
  const links = Object.entries(TABS).map(([name, [title]]) => h("a", { href: `#/${project}/${name}` }, title));
  let status, tab;

  function show(name) {
    if (!Object.hasOwn(TABS, name ?? "")) name = "overview";
    for (const link of links) link.ariaCurrent = link.hash.endsWith(name) ? "page" : null;
    tab = made[name] ??= TABS[name][1](`projects/${project}`);
    body.replaceChildren(tab.node);
    if (status?.round) tab.update?.(status);
  }

  // Only a change is put in, or a screen reader would say it again at each poll.
  function note(...children) {
    const next = h("div", children);
    if (next.textContent !== notes.textContent) fill(notes, [...next.children]);
  }

  async function refresh() {
    try {
      status = await get(`projects/${project}`);
    } catch (error) {
      return note(problem(error));
    }
    if (signal.aborted) return;
    const title = status.title ?? `Project ${project}`;
    document.title = `${title} · graphcue`;
    const studio = outside(`${status.studio_url}/projects/${project}/data`, "Open in Label Studio", "a.button");
    fill(heading, h("h1", title), h(`span.state.${status.state}`, status.state), studio);
    note(banners(status));
    if (status.round) tab.update?.(status);
  }

  show(firstTab);
  poll(refresh, signal);
  return { project, show, node: h("div.stack", heading, h("nav", { "aria-label": "Project" }, links), notes, body) };
}
