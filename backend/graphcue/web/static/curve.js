// The learning curve: accuracy on the audits with its interval, and the model's own confidence.
import { count, counted, h, percent } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [440, 210, 40, 14, 10, 36];

function inWords(point) {
  const accuracy = `accuracy ${percent(point.accuracy)} (${percent(point.low)} to ${percent(point.high)})`;
  return `At ${counted(point.labels, "label")}: ${point.audits ? accuracy : "no audit yet"}.`;
}

export function curveView() {
  const svg = d3.create("svg").attr("class", "curve").attr("viewBox", [0, 0, WIDTH, HEIGHT]).attr("role", "img");
  const reading = h("p.hint");
  const keys = [h("span.key.accuracy", "Audits, 90% interval"), h("span.key.confidence", "Model's own confidence")];

  function draw(points, target) {
    const most = Math.max(10, points.at(-1)?.labels ?? 0);
    const x = d3.scaleLinear([0, most], [LEFT, WIDTH - RIGHT]);
    const y = d3.scaleLinear([0, 1], [HEIGHT - BOTTOM, TOP]);
    const add = (tag, name) => svg.append(tag).attr("class", name);
    const line = (name) => d3.line((point) => x(point.labels), (point) => y(point[name]));
    const band = d3.area((point) => x(point.labels), (point) => y(point.low), (point) => y(point.high));
    const audited = points.filter((point) => point.audits);

    svg.selectChildren().remove();
    const shares = d3.axisLeft(y).ticks(4, "%").tickSize(LEFT + RIGHT - WIDTH).tickPadding(6);
    add("g", "axis").attr("transform", `translate(${LEFT})`).call(shares);
    add("g", "axis").attr("transform", `translate(0 ${y(0)})`).call(d3.axisBottom(x).ticks(5).tickFormat(count));
    add("text", "note").attr("x", x(most / 2)).attr("y", HEIGHT - 2).attr("text-anchor", "middle").text("labels");
    add("path", "band").attr("d", band(audited));
    add("path", "confidence").attr("d", line("confidence")(points.filter((point) => point.confidence !== null)));
    add("path", "accuracy").attr("d", line("accuracy")(audited));
    if (target) {
      add("path", "target").attr("d", `M${LEFT} ${y(target)}H${x(most)}`);
      add("text", "note").attr("x", x(most) - 70).attr("y", y(target) + 13).text(`target ${percent(target)}`);
    }
    const dot = add("circle", "dot");
    const read = (point) => {
      reading.textContent = point ? inWords(point) : "";
      dot.attr("r", point?.audits ? 3.5 : 0).attr("cx", x(point?.labels ?? 0)).attr("cy", y(point?.accuracy ?? 0));
    };
    const nearest = (event) => d3.least(points, (point) => Math.abs(x(point.labels) - d3.pointer(event)[0]));
    svg.on("pointermove", (event) => read(nearest(event))).on("pointerleave", () => read(points.at(-1)));
    read(points.at(-1));
    svg.attr("aria-label", `Learning curve. ${reading.textContent}`);
  }

  return { node: h("div", svg.node(), h("div.legend", keys), reading), draw };
}
