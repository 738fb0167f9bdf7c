// Where a graph's nodes go. Nodes that were there before start from their old places, so the picture stays familiar.

const SLICE_MS = 12; // of work in one go, so that the page stays responsive

export function layout() {
  let places = new Map();
  let [timer, linksBefore, heat] = [null, 0, 1];

  /** Gives each node an x and a y, and calls `moved` until they settle. */
  return function place(nodes, pairs, moved) {
    timer?.stop();
    const links = pairs.map(([source, target]) => ({ source: nodes[source], target: nodes[target] }));
    const known = nodes.filter((node) => places.has(node.name));
    for (const node of known) Object.assign(node, { x: places.get(node.name).x, y: places.get(node.name).y });
    const asked = (all) => d3.sum(all, (node) => Boolean(node.order));
    const least = asked(nodes) === asked(places.values()) ? 0 : 0.05; // a newly numbered node needs room
    const same = known.length === nodes.length && nodes.length === places.size && links.length === linksBefore;
    places = new Map(nodes.map((node) => [node.name, node]));
    linksBefore = links.length;
    const forces = d3
      .forceSimulation(nodes)
      .force("links", d3.forceLink(links).distance(22))
      .force("apart", d3.forceManyBody().strength(-26).theta(1.1))
      .force("room", d3.forceCollide((node) => (node.order || node.next ? 14 : 4)))
      .force("x", d3.forceX().strength(0.05))
      .force("y", d3.forceY().strength(0.085))
      .alpha(same ? Math.max(heat, least) : known.length > 0.9 * nodes.length ? 0.4 : 1)
      .alphaDecay(0.025)
      .stop();
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    timer = d3.timer(() => {
      const until = performance.now() + SLICE_MS;
      while (forces.alpha() > 0.01 && performance.now() < until) forces.tick();
      heat = forces.alpha();
      const settled = heat <= 0.01;
      if (settled) timer.stop();
      if (settled || !still) moved(links, settled);
    });
  };
}
