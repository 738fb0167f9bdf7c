// Building blocks. Strings become text nodes, never markup, so task data cannot run.

const present = (children) => children.flat(3).filter((child) => child || child === 0);

/** h("p.hint", { id: "x" }, "text", child). The properties may be left out. */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(children[0]?.constructor === Object ? children.shift() : {})) {
    if (key.includes("-") || key === "list") node.setAttribute(key, value);
    else node[key] = value;
  }
  node.append(...present(children));
  return node;
}

/** Replaces a node's content. A link that had the keyboard's focus keeps it. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.href;
  node.replaceChildren(...present(children));
  if (focused) [...node.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const hint = (...text) => h("p.hint", text);
export const empty = (...text) => h("p.empty", text);
export const problem = (error) => h("p.banner.error", { role: "alert" }, error.message);
export const card = (title, ...children) => h("section.card", h("h2", title), children);
export const outside = (href, text, name = "a") => h(name, { href, target: "_blank", rel: "noopener" }, text);
export const taskUrl = (status, task) => `${status.studio_url}/projects/${status.project}/data?task=${task}`;
export const taskLink = (status, task, text) => outside(taskUrl(status, task), text || `Task ${task}`);
export const tile = (title, value, note) => h("div.tile", h("h2", title), h("strong", value), hint(note));
export const field = (title, input, note) => h("label.field", h("span", title), input, note && h("small", note));
export const check = (input, ...text) => h("label.check", input, h("span", text));

/** The CSS class that colours a label. Past the tenth class, colours repeat. */
export const colour = (classes, label) => (classes.includes(label) ? `c${classes.indexOf(label) % 10}` : "unknown");
export const chips = (classes, label) => [label ?? []].flat().map((one) => h(`span.chip.${colour(classes, one)}`, one));

export function table(heads, rows) {
  const head = h("tr", heads.map((text) => h("th", { scope: "col" }, text)));
  const body = rows.map((cells) => h("tr", cells.map((cell) => h("td", [cell]))));
  return h("div.scroll", { tabIndex: 0 }, h("table", h("thead", head), h("tbody", body)));
}

/** Rows of [name, share of the width, text, colour]. */
export function bars(rows) {
  const bar = (share, shade = "accent") => {
    const filled = h(`i.${shade}`);
    filled.style.width = percent(share);
    return h("span.bar", filled);
  };
  return h("div.bars", rows.map(([name, share, text, shade]) => [h("span", name), bar(share, shade), h("b", text)]));
}

/** An event handler that says in `output` that it is working, and then what `work` returned or threw. */
export function action(output, doing, work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    fill(output, h("span.working", doing));
    try {
      fill(output, await work());
    } catch (error) {
      fill(output, problem(error));
    }
    busy = false;
  };
}

export const outcome = () => h("div.outcome", { role: "status" });
