// The zoomable graph. Asked tasks are numbered in order, and a task's node is a link to it.
import { chips, colour, count, fill, h, percent } from "./dom.js";
import { layout } from "./layout.js";

const [WIDTH, HEIGHT, MARGIN, MOST_KEYS] = [760, 500, 20, 10];
const PAN = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const radius = (node) => (node.order ? 6.5 + 1.3 * `${node.order}`.length : node.label || node.next ? 6 : 3.6);
const shape = d3.symbol(
  (node) => (node.task_id ? d3.symbolCircle : d3.symbolSquare),
  (node) => (node.task_id ? Math.PI * radius(node) ** 2 : 18),
);

function inWords(node) {
  const facts = [
    node.order && `asked as number ${node.order}`,
    node.next && `number ${node.next} in the queue`,
    node.label && `labeled ${[node.label].flat().join(", ")}`,
    node.prediction && `predicted ${node.prediction} (${percent(node.confidence)})`,
  ].filter(Boolean);
  const text = node.text || `Task ${node.task_id}`;
  return facts.length ? `${text} — ${facts.join("; ")}` : text;
}

export function graphView() {
  const svg = d3.create("svg").attr("class", "graph").attr("viewBox", [0, 0, WIDTH, HEIGHT]).attr("tabindex", 0);
  svg.attr("role", "group").attr("aria-label", "Graph. Arrow keys pan, plus and minus zoom, Tab visits asked tasks.");
  const [lines, dots] = [svg.append("path").attr("class", "links"), svg.append("g")];
  const [legend, reading, place] = [h("div.legend"), h("p.hint.reading"), layout()];
  let [nodes, links, classes, fitted, resting] = [[], [], [], {}, ""];

  // Zooming spreads the nodes and keeps their size, which is what untangles a crowd.
  function position() {
    const zoomed = d3.zoomTransform(svg.node());
    const at = (node) => zoomed.apply([fitted.x(node.x), fitted.y(node.y)]).map((value) => value.toFixed(1));
    lines.attr("d", links.map((link) => `M${at(link.source)}L${at(link.target)}`).join(""));
    dots.selectChildren().attr("transform", (node) => `translate(${at(node)})`);
  }

  function moved(latest, settled) {
    const fit = (axis, from, to) => d3.scaleLinear(d3.extent(nodes, (node) => node[axis]), [from, to - MARGIN]);
    [links, fitted] = [latest, { x: fit("x", MARGIN, WIDTH), y: fit("y", 2 * MARGIN, HEIGHT) }];
    svg.attr("aria-busy", !settled);
    position();
  }

  function paint() {
    dots.selectChildren().attr("class", (node) => {
      const shown = [node.label ?? (by.value === "prediction" ? node.prediction : null)].flat()[0];
      const kind = !node.task_id ? "context" : node.label ? "labeled" : "unlabeled";
      return `node ${kind} ${colour(classes, shown)}${node.next ? " next" : ""}`;
    });
  }

  const zoom = d3.zoom().scaleExtent([1, 16]).extent([[0, 0], [WIDTH, HEIGHT]]);
  zoom.translateExtent([[0, 0], [WIDTH, HEIGHT]]).on("zoom", () => fitted.x && position());
  svg.call(zoom).on("keydown", (event) => {
    const [step, factor] = [PAN[event.key], { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
    event.preventDefault();
    if (step) svg.call(zoom.translateBy, ...step.map((way) => (60 * way) / d3.zoomTransform(svg.node()).k));
    else svg.call(zoom.scaleBy, factor);
  });
  const button = (name, text, ...move) =>
    h("button.small", { type: "button", "aria-label": name, onclick: () => svg.call(...move) }, text);
  const modes = [new Option("Colour by prediction", "prediction"), new Option("Colour by label", "label")];
  const by = h("select.small", { "aria-label": "Colour", onchange: paint }, modes);
  const tools = h("div.tools", by, button("Zoom in", "+", zoom.scaleBy, 1.5));
  tools.append(button("Zoom out", "−", zoom.scaleBy, 1 / 1.5), button("Fit", "Fit", zoom.transform, d3.zoomIdentity));

  function add(entering) {
    const link = entering.append("a").attr("target", "_blank").attr("rel", "noopener");
    link.append("path");
    link.append("text");
    link.on("pointerenter.read focus.read", (_, node) => (reading.textContent = inWords(node)));
    return link.on("pointerleave.read blur.read", () => (reading.textContent = resting));
  }

  /** Without `urlOf`, as in a preview, the nodes open nothing. */
  function draw(view, urlOf) {
    ({ nodes, classes } = view);
    const layer = (node) => (node.order ? 3 + node.order : node.label || node.next ? 2 : node.task_id ? 1 : 0);
    const drawn = dots.selectChildren().data(d3.sort(nodes, layer), (node) => node.name).join(add);
    drawn.attr("href", (node) => (node.task_id && urlOf ? urlOf(node.task_id) : null)).attr("aria-label", inWords);
    drawn.attr("tabindex", (node) => (node.order || node.next ? 0 : -1));
    drawn.select("path").attr("d", shape);
    drawn.select("text").text((node) => node.order ?? "");
    paint();
    svg.attr("aria-busy", true);
    place(nodes, view.links, moved);

    by.hidden = !urlOf;
    svg.classed("preview", !urlOf);
    const some = (test, name, words) => nodes.some(test) && h(`span.key.${name}`, words);
    fill(
      legend,
      (urlOf || nodes.some((node) => node.label)) && chips(classes, classes.slice(0, MOST_KEYS)),
      some((node) => node.order, "asked", "Asked, in order"),
      some((node) => node.next, "next", "Up next"),
      some((node) => !node.task_id, "context", "Context node"),
    );
    const part = nodes.length < view.all_nodes ? `Showing ${count(nodes.length)} of ${count(view.all_nodes)} nodes. ` : "";
    reading.textContent = resting = `${part}Scroll to zoom, drag to pan.${urlOf ? " A node opens its task." : ""}`;
  }

  return { node: h("div", h("div.canvas", tools, svg.node()), legend, reading), draw };
}
