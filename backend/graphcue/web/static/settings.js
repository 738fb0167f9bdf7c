// The settings as a form, made from their schema; the link file; and disconnecting.
import { call, form, get, whenChanged } from "./api.js";
import { control } from "./controls.js";
import { action, card, field, fill, h, hint, outcome, problem } from "./dom.js";
import { findings } from "./findings.js";

function linkFile(path) {
  const [said, current, file] = [outcome(), hint(), h("input", { type: "file", required: true })];
  const show = (name) => {
    current.textContent = name ? `In use: ${name}` : "None is in use.";
    remove.hidden = !name;
  };
  const send = (method) =>
    action(said, "Building the graph", async () => {
      const chosen = method === "PUT" ? file.files[0] : undefined;
      const reply = await call(method, `${path}/links`, chosen && form(chosen));
      show(chosen?.name);
      return findings(reply.graph);
    });
  const remove = h("button", { type: "button", onclick: send("DELETE") }, "Remove the file");
  const about = "A table with source and target, and perhaps weight and time.";
  const inputs = [current, field("Link file", file, about), h("div.row", h("button", "Upload"), remove), said];
  return { show, node: h("form", { onsubmit: send("PUT") }, card("Links from a file", inputs)) };
}

function leaving(path) {
  const said = outcome();
  const onclick = action(said, "Disconnecting", async () => {
    if (!confirm("Disconnect this project? Its labels stay in Label Studio.")) return null;
    await call("POST", `${path}/disconnect`);
    location.hash = "#/";
  });
  const about = hint("Restores the project's own settings, frees held tasks and removes graphcue's queue. Labels stay.");
  return card("Disconnect", about, h("button.danger", { onclick }, "Disconnect"), said);
}

export function settingsTab(path) {
  const [groups, said, links] = [h("div.stack"), outcome(), linkFile(path)];
  const edited = new Set();
  let [controls, builtFor] = [{}, null];

  function build({ schema, fields }) {
    const parts = {};
    for (const [name, described] of Object.entries(schema.properties)) {
      controls[name] = control(name, described, fields);
      controls[name].node.addEventListener("input", () => {
        edited.add(name);
        fill(said, "Not saved yet.");
      });
      (parts[described.group] ??= []).push(controls[name].node);
    }
    fill(groups, Object.entries(parts).map(([title, nodes]) => card(title, h("div.fields", nodes))));
  }

  // A change from the command line or Label Studio's box shows here, and only edited settings are sent back.
  function show(reply) {
    if (builtFor !== String(reply.fields) && !edited.size) build(reply);
    builtFor = String(reply.fields);
    for (const [name, one] of Object.entries(controls)) if (!edited.has(name)) one.write(reply.values[name]);
    links.show(reply.link_file);
  }

  const onsubmit = action(said, "Saving and re-ranking", async () => {
    const changes = Object.fromEntries([...edited].map((name) => [name, controls[name].read()]));
    const reply = await call("PATCH", `${path}/settings`, changes);
    for (const name in changes) edited.delete(name);
    show(reply);
    return reply.warning ?? "Saved.";
  });
  const refresh = whenChanged(async () => show(await get(`${path}/settings`)), (error) => fill(said, problem(error)));
  refresh(null); // settings can be mended even where no round has ever succeeded
  const save = h("div.save", h("button.primary", "Save settings"), said);
  return {
    node: h("div.stack", h("form.stack", { onsubmit }, groups, save), h("div.columns.even", links.node, leaving(path))),
    update: (status) => refresh(JSON.stringify([status.settings, status.graph])),
  };
}
