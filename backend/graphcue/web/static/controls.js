// A form control for one setting, chosen by its JSON schema. Each has a `node`, `read()` and `write(value)`.
import { check, field, h } from "./dom.js";

function flag(title, note, name) {
  const input = h("input", { type: "checkbox", name });
  const node = h("div.field", check(input, title), h("small", note));
  return { node, read: () => input.checked, write: (value) => (input.checked = value) };
}

/** Fields to tick. Where the setting may be null, the first box leaves the choice to graphcue. */
function fieldList(title, note, name, fields, optional) {
  const box = (value) => h("input", { type: "checkbox", name, value });
  const [automatic, boxes] = [box(""), fields.map(box)];
  automatic.onchange = () => boxes.forEach((one) => (one.checked &&= !automatic.checked));
  for (const one of boxes) one.onchange = () => (automatic.checked = false);
  const ticks = h("div.ticks", optional && check(automatic, "default"), boxes.map((one) => check(one, one.value)));
  return {
    node: h("fieldset.field", h("legend", title), ticks, h("small", note)),
    read: () => (automatic.checked ? null : boxes.filter((one) => one.checked).map((one) => one.value)),
    write(value) {
      automatic.checked = value === null;
      for (const one of boxes) one.checked = Boolean(value?.includes(one.value));
    },
  };
}

function parsed(title, text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${title} must be valid JSON.`);
  }
}

export function control(name, schema, fields) {
  const kind = { ...schema, ...schema.anyOf?.[0] };
  const title = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  const [note, optional] = [schema.description, Boolean(schema.anyOf)];
  if (kind.type === "boolean") return flag(title, note, name);
  if (kind.items?.type === "string") return fieldList(title, note, name, fields, optional);

  const choices = kind.enum ?? (schema.names_field && [...new Set(["id", ...fields])]);
  const numeric = kind.type === "integer" || kind.type === "number";
  const structured = kind.type === "object" || kind.type === "array";
  const input = choices
    ? h("select", { name }, optional && new Option("none", ""), choices.map((one) => new Option(one)))
    : h("input", { name, type: numeric ? "number" : "text", spellcheck: false });
  if (kind.type === "number") input.step = "any";
  const value = () => (numeric ? input.valueAsNumber : structured ? parsed(title, input.value) : input.value);
  return {
    node: field(title, input, note),
    read: () => (input.value.trim() === "" ? null : value()),
    write(value) {
      if (choices && value && !choices.includes(value)) input.append(new Option(value));
      input.value = structured ? JSON.stringify(value) : (value ?? "");
    },
  };
}
