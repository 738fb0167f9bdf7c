// Downloading labels and graphs.
import { request } from "./api.js";
import { action, card, check, field, h, hint, outcome } from "./dom.js";

const FORMATS = {
  csv: "CSV: a row for each labeled task",
  jsonl: "JSON Lines: a row for each labeled task",
  parquet: "Parquet: a row for each labeled task",
  graphml: "GraphML: the whole graph",
  npz: "NumPy arrays: the whole graph, for PyTorch Geometric",
};

export function exportTab(path) {
  const format = h("select", Object.entries(FORMATS).map(([name, words]) => new Option(words, name)));
  const precision = h("input", { type: "number", min: 0.01, max: 1, step: "any", placeholder: "all", disabled: true });
  const model = h("input", { type: "checkbox", onchange: () => (precision.disabled = !model.checked) });
  const [context, said] = [h("input", { type: "checkbox" }), outcome()];

  // Fetched rather than linked, so that a failure shows here and is not saved as the file.
  const onsubmit = action(said, "Writing the file", async () => {
    const query = new URLSearchParams({ format: format.value, model_labels: model.checked, context: context.checked });
    if (model.checked && precision.value) query.set("precision", precision.value);
    const reply = await request("GET", `${path}/export?${query}`);
    const download = reply.headers.get("Content-Disposition").split("filename=")[1];
    const href = URL.createObjectURL(await reply.blob());
    h("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Downloaded ${download}.`;
  });

  const content = card(
    "Export",
    hint("Each row says whether a person or the model gave the label, how sure it is, and when the task was asked."),
    field("Format", format),
    check(model, "Add the model's labels for the unlabeled tasks"),
    field("Target precision", precision, "Such as 0.95: keep the surest model labels, while about this share is right."),
    check(context, "Stances of context nodes, such as accounts (in a table, in place of the tasks)"),
    h("div.row", h("button.primary", "Download"), said),
  );
  return { node: h("form.narrow", { onsubmit }, content) };
}
