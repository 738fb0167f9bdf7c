// Is it working, how good is the model, and can we stop?
import { get, whenChanged } from "./api.js";
import { curveView } from "./curve.js";
import { bars, card, colour, count, counted, fill, h, hint, percent, problem, taskUrl, tile } from "./dom.js";
import { findings } from "./findings.js";
import { graphView } from "./graph.js";

function ago(time) {
  const seconds = Math.max(Date.now() / 1000 - time, 0);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([least]) => seconds >= least) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

function stopping({ quality, settings }) {
  if (!settings.target_accuracy) return ["No target", "Set a target accuracy in Settings."];
  const target = `the target of ${percent(settings.target_accuracy)}`;
  if (quality.stop) return ["Yes", `Accuracy is safely above ${target}.`];
  const near = quality.audits && quality.accuracy >= settings.target_accuracy;
  return ["Not yet", near ? `More audits must confirm ${target}.` : `Audits have not shown ${target}.`];
}

function tiles(status) {
  const { quality, served, round } = status;
  const range = `${percent(quality.low)} to ${percent(quality.high)}`;
  const interval = `${range} (90% interval) on ${counted(quality.audits, "audit")}`;
  const none = status.burden?.held ? "Burden limits allow no audits." : "No audit has been answered yet.";
  const inOrder = `${count(served.in_order)} of ${counted(served.answered, "answer")}`;
  return [
    tile("Labels", count(status.labels), `of ${counted(status.graph.tasks, "task")}`),
    tile("Accuracy", ...(quality.audits ? [percent(quality.accuracy), interval] : ["–", none])),
    tile("Can we stop?", ...stopping(status)),
    tile("Served in order", served.answered ? percent(served.in_order / served.answered) : "–", inOrder),
    tile("Last round", ago(round.at), `Round ${round.number} by ${status.strategy}, ${round.seconds.toFixed(1)} s`),
  ];
}

function classBars(counts, classes) {
  const most = Math.max(1, ...Object.values(counts));
  return bars(classes.map((name) => [name, counts[name] / most, count(counts[name]), colour(classes, name)]));
}

function trustBars(trust) {
  const rows = d3.sort(Object.entries(trust), ([, share]) => -share).map(([name, share]) => [name, share, percent(share)]);
  return rows.length ? bars(rows) : hint("This model does not say.");
}

export function overviewTab(path) {
  const [figures, counts, trust, found, failure] = ["div.tiles", "div", "div", "div", "div"].map((name) => h(name));
  const [picture, curve] = [graphView(), curveView()];
  const failed = (error) => fill(failure, problem(error));
  let status;

  const drawGraph = async () => {
    picture.draw(await get(`${path}/graph`), (task) => taskUrl(status, task));
    fill(failure);
  };
  const drawRound = async () => {
    fill(counts, classBars(status.classes, status.class_order));
    fill(trust, trustBars(status.trust));
    fill(found, findings(status.graph));
    curve.draw(await get(`${path}/curve`), status.settings.target_accuracy);
  };
  const [refreshGraph, refreshRound] = [whenChanged(drawGraph, failed, 5), whenChanged(drawRound, failed)];

  const side = [card("Learning curve", curve.node), card("Labels by class", counts), card("The model relies on", trust)];
  const columns = h("div.columns", card("Graph", failure, found, picture.node), h("div.stack", side));
  return {
    node: h("div.stack", figures, columns),
    update(latest) {
      status = latest;
      fill(figures, tiles(status));
      refreshRound(status.round.number);
      refreshGraph(JSON.stringify([status.classes, status.graph, status.strategy, status.model, status.settings]));
    },
  };
}
