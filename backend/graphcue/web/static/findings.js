// What was found while building a graph, in words.
import { count, counted, h } from "./dom.js";

const ODDITIES = {
  isolated_tasks: "Tasks with no link (those with content join the most similar ones)",
  unmatched_keys: "Keys that match no task",
  duplicate_keys: "Tasks that repeat another's key",
  self_links: "Links from a task to itself, left out",
  incomplete_links: "Links that lack an end",
  empty_texts: "Empty texts",
  missing_numbers: "Missing numbers",
};

export function findings(graph) {
  const sizes = [counted(graph.tasks, "task"), counted(graph.links, "link")];
  if (graph.context_nodes) sizes.push(counted(graph.context_nodes, "context node"));
  const odd = Object.entries(ODDITIES).filter(([name]) => graph[name]);
  const examples = (name) => (name === "unmatched_keys" ? `, such as ${graph.unmatched_examples.join(", ")}` : "");
  return h(
    "div.findings",
    h("p", h("b", sizes.join(" · "))),
    odd.map(([name, words]) => h("p.hint", `${words}: ${count(graph[name])}${examples(name)}.`)),
  );
}
