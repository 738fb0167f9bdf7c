// Shows the page that the address names: #/, #/connect/5 or #/5/queue.
import { connectPage } from "./connect.js";
import { homePage } from "./home.js";
import { projectPage } from "./project.js";

const main = document.querySelector("main");
let leaving = new AbortController();
let shown = null;

function route(event) {
  const [first, second] = location.hash.split("/").slice(1);
  if (shown?.project && shown.project === first) return shown.show(second);
  leaving.abort();
  leaving = new AbortController();
  document.title = "graphcue";
  if (first === "connect" && /^\d+$/.test(second)) shown = connectPage(second);
  else if (/^\d+$/.test(first)) shown = projectPage(first, second, leaving.signal);
  else shown = homePage(leaving.signal);
  main.replaceChildren(shown.node);
  if (event) main.focus();
}

addEventListener("hashchange", route);
route();
