"""The semi-supervised variational graph auto-encoder of PerbALGraph (IV-A3), after InfoVGAE (Li et al., SIGIR 2022)."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from graphcue.core.arrays import Array, Sparse, membership
from graphcue.core.graph import Graph
from graphcue.core.labels import Labels
from graphcue.core.models.gcn import LinkSampler, TextbookGCN, TwoLayers, link_loss
from graphcue.core.models.layers import Dropout, tensor
from graphcue.core.models.neural import Loss

LINK_WEIGHT = 5.0  # of links against random pairs
WARM_UP = 50  # steps; at full rate from the start, all nodes often rush onto one axis and the others die


class _Means(nn.Module):
    def forward(self, encoded: Tensor) -> Tensor:
        return encoded.chunk(2, 1)[0]


class SGVGAE(TextbookGCN):
    """A rectified Gaussian latent with an axis for each class. Labels tie the axes to the classes."""

    rate, decay = 0.2, 0.0001
    learns_without_labels = False  # axes that formed before any label would have to be unlearned

    def network(self, graph: Graph, n_classes: int) -> nn.Module:
        self.steps = 0
        return TwoLayers(graph, 32, 2 * n_classes, Dropout(0, self.rng), _Means())

    def objective(self, graph: Graph, labels: Labels) -> Loss:
        sampler, tasks, targets = graph.derived(LinkSampler), tensor(labels.tasks), tensor(labels.distribution)
        classmates: Sparse = membership(labels.likeliest, labels.n_classes)
        sizes = np.diff(classmates.indptr)
        joined = (sizes * (sizes - 1) // 2).sum()
        joined_share = joined / max(joined + sampler.ends.shape[1], 1)

        def pairs() -> Array:
            """Tasks with the same label count as linked."""
            drawn = sampler.pairs(self.rng)
            some = self.rng.integers(len(labels), size=self.rng.binomial(drawn.shape[2], joined_share))
            theirs = labels.likeliest[some]
            mates = classmates.indices[classmates.indptr[theirs] + self.rng.integers(sizes[theirs])]
            drawn[:, 0, : len(some)] = labels.tasks[[some, mates]]
            return drawn

        def loss() -> Tensor:
            mean, log_spread = self.encode(graph).chunk(2, 1)
            noise = tensor(self.rng.standard_normal(tuple(mean.shape), np.float32))
            latent = (mean + noise * log_spread.clamp(max=2).exp()).relu()
            off_axis = functional.cross_entropy(mean.index_select(0, tasks), targets)
            self.steps += 1
            self.optimiser.param_groups[0]["lr"] = self.rate * min(self.steps / WARM_UP, 1) ** 2
            return min(self.steps / WARM_UP, 1) * link_loss(latent, pairs(), LINK_WEIGHT) + off_axis

        return loss

    def outputs(self, graph: Graph) -> tuple[Tensor, Tensor]:
        mean = super().outputs(graph)[1]
        return mean.relu(), mean
