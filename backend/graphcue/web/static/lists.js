// Two lists of tasks: the upcoming queue, and the labels that look wrong.
import { get, whenChanged } from "./api.js";
import { card, chips, empty, fill, h, hint, percent, problem, table, taskLink } from "./dom.js";

function listTab({ url, title, about, none, heads, row, version, rest }) {
  const list = h("div", h("span.working", "Loading"));
  let status;
  const load = async () => {
    const rows = (await get(url)).map((item, place) => row(item, status, place));
    fill(list, rows.length ? table(heads, rows) : empty(none));
  };
  const refresh = whenChanged(load, (error) => fill(list, problem(error)), rest);
  return { node: card(title, hint(about), list), update: (latest) => refresh(version((status = latest))) };
}

export const queueTab = (path) =>
  listTab({
    url: `${path}/queue`,
    title: "Upcoming tasks",
    about: "Annotators get these next, from the top. An urgent field or a filter in Settings puts your own tasks first.",
    none: "No task is in the queue.",
    heads: ["#", "Task", "Why", "Labeled tasks most like it"],
    version: (status) => status.round.number,
    row: (task, status, place) => [
      place + 1,
      taskLink(status, task.task_id, task.text),
      [task.strategy === "audit" && h("span.state", "audit"), " ", task.reason],
      task.like.map((near) => h("p.near", chips(status.class_order, near.label), taskLink(status, near.task, near.text))),
    ],
  });

export const reviewTab = (path) =>
  listTab({
    url: `${path}/suspects`,
    title: "Labels that look wrong",
    about: "The other labels contradict these. The model may be the one that is wrong: open a task to judge it.",
    none: "No label looks wrong so far.",
    heads: ["Task", "Labeled", "The model expects", "Doubt"],
    version: (status) => JSON.stringify([status.classes, status.graph]),
    rest: 5,
    row: (task, status) => [
      taskLink(status, task.task_id, task.text),
      chips(status.class_order, task.label),
      chips(status.class_order, task.suggested),
      percent(task.doubt),
    ],
  });
