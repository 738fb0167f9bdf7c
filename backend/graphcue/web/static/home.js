// The connected projects, and those of Label Studio that could be.
import { get, poll } from "./api.js";
import { card, count, counted, empty, fill, h, hint, percent, problem, table } from "./dom.js";

function summary(status) {
  const { audits, low, high } = status.quality ?? {};
  const accuracy = audits ? `; accuracy ${percent(low)} to ${percent(high)}` : "";
  return h(
    "a.card.project",
    { href: `#/${status.project}` },
    h("h2", status.title ?? `Project ${status.project}`, h(`span.state.${status.state}`, status.state)),
    status.round && h("p", `${count(status.labels)} of ${counted(status.graph.tasks, "task")} labeled${accuracy}`),
    hint(status.message),
  );
}

function offer({ project, title }) {
  const name = title || `Project ${project}`;
  return [name, project, h("a.button", { href: `#/connect/${project}`, "aria-label": `Connect ${name}` }, "Connect")];
}

export function homePage(signal) {
  const ours = h("div.projects");
  const others = h("div", h("span.working", "Asking Label Studio"));
  const none = "No project is connected yet. Pick one below: you see its graph before anything changes.";
  poll(
    () =>
      get("projects").then(
        (all) => fill(ours, all.length ? all.map(summary) : empty(none)),
        (error) => fill(ours, problem(error)),
      ),
    signal,
    5,
  );
  get("studio/projects").then(
    (all) => {
      const rows = all.filter((one) => !one.connected).map(offer);
      fill(others, rows.length ? table(["Project", "Id", "Action"], rows) : empty("Label Studio has no other project."));
    },
    (error) => fill(others, problem(error)),
  );
  return { node: h("div.stack", h("h1", "Projects"), ours, card("Connect a Label Studio project", others)) };
}
