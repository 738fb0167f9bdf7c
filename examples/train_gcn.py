"""Train your own network on a single-choice project's graph and labels.

python examples/train_gcn.py PROJECT_ID
"""

import sys

import torch
from torch_geometric.nn import GCN

import graphcue

data = graphcue.Client().pyg(int(sys.argv[1]))
torch.manual_seed(0)
network = GCN(data.num_features, 32, num_layers=2, out_channels=len(data.classes))
optimizer = torch.optim.Adam(network.parameters(), lr=0.02, weight_decay=5e-4)
for _ in range(100):
    optimizer.zero_grad()
    scores = network(data.x, data.edge_index, data.edge_weight)
    torch.nn.functional.cross_entropy(scores[data.train_mask], data.y[data.train_mask]).backward()
    optimizer.step()

right = scores.argmax(1) == data.y
for name, mask in {"training labels": data.train_mask, "audits": data.test_mask}.items():
    print(f"Right on {int(right[mask].sum())} of {int(mask.sum())} {name}.")
