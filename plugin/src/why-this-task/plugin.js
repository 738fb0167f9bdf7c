/**
 * Shows why graphcue chose this task, in the interface's <View className="graphcue-why">.
 * Copy WHY_URL from the Explanations tab of graphcue's admin page.
 */
const WHY_URL = "https://graphcue.example/projects/1/why.json?secret=PASTE_YOURS";

// Label Studio runs a plugin again for each annotation shown, so a run stops the one before it.
window.graphcueWhy?.abort();
const run = new AbortController();
window.graphcueWhy = run;

function element(tag, text) {
	const node = document.createElement(tag);
	node.textContent = text; // task text is never read as HTML
	return node;
}

function show(...children) {
	for (const panel of document.querySelectorAll(".graphcue-why")) {
		panel.replaceChildren(...children.map((child) => child.cloneNode(true)));
	}
}

async function explain(task) {
	const reply = await fetch(`${WHY_URL}&task=${task}`, { signal: run.signal });
	if (!reply.ok) throw new Error(`graphcue answered ${reply.status}`);
	const { reason, like } = await reply.json();
	const neighbours = like.map((near) => element("p", `${[near.label].flat().join(", ")}: ${near.text || `task ${near.task}`}`));
	const heading = like.length ? [element("strong", "Labeled tasks most like it")] : [];
	if (!run.signal.aborted) show(element("strong", "Why this task"), element("p", reason), ...heading, ...neighbours);
}

// Not awaited: labeling never waits for graphcue, and without an answer the panel stays empty.
show();
explain(LSI.task.id).catch((error) => run.signal.aborted || console.warn("No explanation:", error));
