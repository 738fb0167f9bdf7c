// Requests to the server. URLs are relative, so the page works below any path of a proxy.

// Without the user name and password that the address may hold: fetch refuses those.
export const base = new URL(".", location.origin + location.pathname).href;

export async function request(method, path, body) {
  const json = body !== undefined && !(body instanceof FormData);
  const sent = { method, body: json ? JSON.stringify(body) : body };
  if (json) sent.headers = { "Content-Type": "application/json" };
  const reply = await fetch(`${base}api/${path}`, sent).catch(() => {
    throw new Error("graphcue does not answer. Check that `graphcue serve` is running.");
  });
  if (reply.ok) return reply;
  throw new Error((await reply.json().catch(() => ({}))).error ?? `The server answered ${reply.status}.`);
}

export const call = async (method, path, body) => (await request(method, path, body)).json();
export const get = (path) => call("GET", path);

export function form(file, options) {
  const data = new FormData();
  if (options) data.set("options", JSON.stringify(options));
  if (file) data.set("file", file);
  return data;
}

/** Runs `work` now and then again and again, but not while the tab is hidden. */
export async function poll(work, signal, seconds = 1.5) {
  for (let first = true; !signal.aborted; first = false) {
    if (first || !document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

/**
 * Returns a function to call at each poll with a version. It runs `load` only for a new version, one at a time, and
 * rests for ten times as long as that took (`rest` seconds at least), so an open page cannot hold up the rounds.
 */
export function whenChanged(load, failed, rest = 0) {
  let loaded;
  let notBefore = 0;
  return async (version) => {
    const began = Date.now();
    if (version === loaded || began < notBefore) return;
    notBefore = Infinity;
    try {
      await load();
      loaded = version;
      notBefore = rest && Date.now() + Math.min(Math.max(rest * 1000, 10 * (Date.now() - began)), 60_000);
    } catch (error) {
      failed(error);
      notBefore = Date.now() + 15_000;
    }
  };
}
