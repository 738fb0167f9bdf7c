// Choosing a project's links beside a preview of the graph that they give, and connecting it.
import { base, call, form } from "./api.js";
import { action, card, check, field, fill, h, hint, outcome, problem } from "./dom.js";
import { findings } from "./findings.js";
import { graphView } from "./graph.js";

const USES = { "": "Not a link", link_by: "Joins tasks that share a value", link_to: "Lists keys of other tasks" };

export function connectPage(project) {
  const [title, choices, found] = [h("h1", `Connect project ${project}`), h("div.stack"), outcome()];
  const [picture, said, uses] = [graphView(), outcome(), new Map()];
  const key = h("select", { name: "key" });
  const file = h("input", { type: "file" });
  const webhooks = h("input", { type: "checkbox", onchange: () => (address.hidden = !webhooks.checked) });
  const url = h("input", { type: "url", value: base.replace(/\/$/, "") });
  const address = field("This server, as Label Studio reaches it", url);
  const takeOver = h("input", { type: "checkbox" });
  address.hidden = true;

  function settings() {
    if (!key.value) return {};
    const used = (use) => [...uses].filter(([, select]) => select.value === use).map(([name]) => name);
    return { key: key.value, link_by: used("link_by"), link_to: used("link_to") };
  }

  function offerFields({ fields, suggestions, content, title: name, settings: now }) {
    title.textContent = `Connect “${name}”`;
    key.append(...[...new Set([now.key, "id", ...fields])].map((one) => new Option(one)));
    const shown = Object.values(content).flat();
    for (const name of fields.filter((one) => one !== "id")) {
      const select = h("select", { name }, Object.entries(USES).map(([use, words]) => new Option(words, use)));
      select.value = ["link_by", "link_to"].find((use) => now[use].includes(name)) ?? "";
      const hinted = suggestions.find((one) => one.field === name);
      const use = () => {
        select.value = hinted.settings.link_to ? "link_to" : "link_by";
        key.value = hinted.settings.key ?? key.value;
        preview();
      };
      const button = h("button.small", { type: "button", onclick: use, "aria-label": `Use ${name}` }, "Use it");
      const row = h("div", field(name, select, shown.includes(name) && "The model reads this field as content."));
      if (hinted) row.append(h("p.suggestion", `Looks like a link: ${hinted.why}.`, button));
      choices[hinted ? "prepend" : "append"](row);
      uses.set(name, select);
    }
  }

  // One preview at a time; choices made meanwhile get one more.
  let [running, again] = [false, false];
  async function preview() {
    again = running;
    if (running) return;
    running = true;
    fill(found, h("span.working", "Reading the tasks and building the graph"));
    try {
      const reply = await call("POST", `projects/${project}/preview`, form(file.files[0], { settings: settings() }));
      if (!key.value) offerFields(reply);
      fill(found, findings(reply.graph));
      picture.draw(reply.view);
    } catch (error) {
      fill(found, problem(error));
    }
    running = false;
    if (again) preview();
  }

  const connect = action(said, "Connecting and ranking the first tasks", async () => {
    const options = { settings: settings(), take_over: takeOver.checked };
    if (webhooks.checked) options.backend_url = url.value;
    await call("POST", `projects/${project}/connect`, form(file.files[0], options));
    location.hash = `#/${project}`;
  });

  const links = card(
    "1. Say how tasks are linked",
    choices,
    field("Key", key, "The field that links refer to."),
    field("Link file (optional)", file, "A table with source and target, and perhaps weight and time."),
  );
  links.addEventListener("change", preview);
  const finish = card(
    "2. Connect",
    check(webhooks, "Add graphcue to the project's Model page, so that webhooks replace polling"),
    address,
    check(takeOver, "Replace the model that the project uses now, if any"),
    hint("The project's task order and pre-filling will change. Disconnecting restores them."),
    h("button.primary", "Connect"),
    said,
  );
  preview();
  const columns = [h("form.stack", { onsubmit: connect }, links, finish), card("Preview", found, picture.node)];
  return { node: h("div.stack", title, h("div.columns.narrow-first", columns)) };
}
