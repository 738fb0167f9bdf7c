// Who has been asked how often.
import { card, count, empty, fill, h, percent, table, taskLink, tile } from "./dom.js";

function figures({ figures: all, ...burden }) {
  const gap = all.average_gap ? `${all.average_gap.toFixed(1)} days` : "–";
  return [
    tile("Questions today", count(burden.asked_today), `${count(burden.open)} open, ${count(burden.held)} tasks held`),
    tile("Breaches", count(burden.breaches), "Questions that broke a limit"),
    "coverage" in all && [
      tile("Coverage", percent(all.coverage), "of the subjects were asked"),
      tile("Average gap", gap, "between two questions to a subject"),
      tile("Over-exertion", percent(all.over_exertion), "of those asked had too short a rest"),
    ],
  ];
}

function content(status) {
  const { burden } = status;
  if (!burden) return card("Burden", empty("Name a subject field in Settings to see and limit how often each is asked."));
  const most = burden.subjects[0]?.questions;
  const rows = burden.subjects.map(({ subject, questions, last }) => [
    subject,
    [h("progress", { max: most, value: questions, "aria-hidden": true }), count(questions)],
    last,
  ]);
  const breaches = burden.breach_examples.map(({ task, subject }) => [taskLink(status, task), subject]);
  return [
    h("div.tiles", figures(burden)),
    breaches.length > 0 && card("The latest breaches", table(["Task", "Subject"], breaches)),
    card("Most asked subjects", rows.length ? table(["Subject", "Questions", "Last asked"], rows) : empty("No one yet.")),
  ];
}

export function burdenTab() {
  const node = h("div.stack");
  let drawn;
  return {
    node,
    update(status) {
      if (drawn !== status.round.number) fill(node, content(status));
      drawn = status.round.number;
    },
  };
}
