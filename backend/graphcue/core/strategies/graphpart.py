"""Ma, Ma, Chai and Mei, "Partition-Based Active Learning for Graph Neural Networks" (2022)."""

from collections.abc import Iterator

import numpy as np

from graphcue.core.arrays import Array
from graphcue.core.communities import partitions
from graphcue.core.propagation import propagated
from graphcue.core.round import Round
from graphcue.core.strategies.coverage import gaps_to, new_centres
from graphcue.core.strategies.greedy import Greedy, best


class GraphPart(Greedy):
    """Each part of the graph gets an equal share of the labels, placed at the centres of its propagated content."""

    reason = "It is typical of its community in the graph."
    keeps_away = False

    def picks(self, state: Round, count: int, free: Array) -> Iterator[int]:
        levels, everything = state.graph.derived(partitions), state.graph.derived(propagated)
        labeled, budget = state.labels.tasks, len(state.labels) + count
        parts = levels[min(budget, len(levels)) - 1]
        turns = _turns(parts, labeled, state.candidates, count)
        points, chosen, queues = everything[state.candidates], labeled.tolist(), dict[int, list[int]]()
        for part in dict.fromkeys(turns):
            places = np.flatnonzero(parts[state.candidates] == part)
            inside, left, queues[part] = points[places], free[places], []
            far = self.keeps_away and budget > len(levels) and len(chosen)
            bonus = gaps_to(inside, everything[chosen]) if far else 0
            fixed = everything[labeled[parts[labeled] == part]]
            for centre in new_centres(inside, fixed, turns.count(part), state.rng):
                place = best(bonus - gaps_to(inside, centre[None]), left)
                left[place] = False
                queues[part].append(int(places[place]))
                chosen.append(state.candidates[places[place]])
        for part in turns:
            yield queues[part].pop(0)


class GraphPartFar(GraphPart):
    """As GraphPart, but a task also gains by its distance from those chosen before."""

    reason = "It is typical of its community in the graph, and unlike the tasks chosen so far."
    keeps_away = True


def _turns(parts: Array, labeled: Array, candidates: Array, count: int) -> list[int]:
    """The part of each pick: the one with the fewest labels, and of those the largest."""
    sizes = np.bincount(parts)
    held, room = (np.bincount(parts[tasks], minlength=len(sizes)) for tasks in (labeled, candidates))
    turns = []
    for _ in range(count):
        turns.append(part := best(sizes / (len(parts) + 1) - held, room > 0))
        held[part] += 1
        room[part] -= 1
    return turns
