// What to paste into Label Studio so that annotators see why they got a task.
import { base, get, whenChanged } from "./api.js";
import { action, card, empty, field, fill, h, hint, outcome, problem } from "./dom.js";

function snippet(title, text) {
  const [area, said] = [h("textarea", { readOnly: true, rows: 2, value: text }), outcome()];
  const onclick = action(said, "Copying", async () => {
    area.select();
    if (!navigator.clipboard) return "Selected: press Ctrl+C."; // browsers offer it only over HTTPS
    await navigator.clipboard.writeText(text);
    return "Copied.";
  });
  return [field(title, area), h("div.row", h("button", { onclick }, "Copy"), said)];
}

export function explainTab(path) {
  const [image, plugin] = [h("div.stack"), h("div.stack")];
  const address = h("input", { type: "url", value: base, onchange: () => update(status) });
  const noKey = "An image needs a task field that holds a key, named with letters, digits and _. Choose it in Settings.";
  let status;

  async function load() {
    const { tag, url } = await get(`${path}/explanations?${new URLSearchParams({ base: address.value })}`);
    const first = await get(`${path}/queue`).then((queue) => queue.find((one) => one.like.length) ?? queue[0]);
    const secret = url.slice(url.lastIndexOf("?"));
    const src = first && `${path}/why.svg${secret}&task=${first.task_id}`;
    const example = first && h("img.why", { src, alt: `An example: ${first.reason}` });
    fill(image, example, tag ? snippet("Paste this inside the labeling interface's View", tag) : empty(noKey));
    fill(plugin, snippet("Paste this as WHY_URL in plugin.js", url));
  }
  const refresh = whenChanged(load, (error) => fill(image, problem(error)));
  function update(latest) {
    status = latest;
    refresh(`${address.value} ${status.settings.key}`);
  }

  const about = "Annotators see a reason and the most similar labeled tasks, whose labels may sway them.";
  const secret = "The secret in these addresses opens this project's explanations and nothing else.";
  const node = h(
    "div.stack",
    card("Show annotators why they got a task", hint(about, " ", secret), field("This server, as their browsers reach it", address)),
    card("As an image, in any edition", image),
    card("As a plugin, in Label Studio Enterprise", plugin),
  );
  return { node, update };
}
