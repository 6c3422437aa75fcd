"""Trains the example's network in PyG on random spheres, tori and tubes, and writes `data`:
the weights, one more torus, and PyG's output for it."""

import json
import math
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.nn import BatchNorm, SplineConv, global_mean_pool, max_pool, voxel_grid
from torch_geometric.transforms import Cartesian, FaceToEdge

DATA = Path(__file__).with_name("data")
RINGS, AROUND, CELLS, STEPS = 10, 16, 4.5, 200


def shape(kind: int) -> Data:
    """A surface of revolution, stretched and roughened."""
    t, angle = torch.linspace(0.05, 0.95, RINGS), torch.arange(AROUND) * math.tau / AROUND
    radius, height = [
        ((math.pi * t).sin(), (math.pi * t).cos()),
        (1 + 0.4 * (math.tau * t).cos(), 0.4 * (math.tau * t).sin()),
        (torch.full_like(t, 0.5), 2 * t),
    ][kind]
    axes = [radius.outer(angle.cos()), radius.outer(angle.sin()), height.outer(angle * 0 + 1)]
    pos = torch.stack(axes, -1).view(-1, 3) * (0.7 + 0.6 * torch.rand(3))
    pos = (pos + 0.02 * torch.randn_like(pos)).round(decimals=4)
    a = torch.arange(RINGS * AROUND).view(RINGS, AROUND)
    b, c, d = a.roll(-1, 1), a.roll((-1, -1), (0, 1)), a.roll(-1, 0)
    faces = torch.stack([torch.stack([a, b, c]), torch.stack([a, c, d])], -1)
    face = (faces if kind == 1 else faces[:, :-1]).flatten(1)
    return Data(torch.ones(len(pos), 1), pos=pos, face=face, y=torch.tensor([kind]))


class Net(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.norm1 = SplineConv(1, 8, 3, 3), BatchNorm(8)
        self.conv2, self.norm2 = SplineConv(8, 16, 3, 3), BatchNorm(16)
        self.head = torch.nn.Linear(16, 3)

    def forward(self, meshes: list[Data]) -> Tensor:
        data = Batch.from_data_list([Cartesian()(FaceToEdge()(mesh.clone())) for mesh in meshes])
        data.x = F.elu(self.norm1(self.conv1(data.x, data.edge_index, data.edge_attr)))
        size = float((data.pos.amax(0) - data.pos.amin(0)).max() / CELLS)
        data = max_pool(voxel_grid(data.pos, size, data.batch), data, Cartesian(cat=False))
        x = F.elu(self.norm2(self.conv2(data.x, data.edge_index, data.edge_attr)))
        return self.head(global_mean_pool(x, data.batch)).log_softmax(1)


def main() -> None:
    torch.manual_seed(0)
    net = Net()
    optimizer = torch.optim.Adam(net.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    for _ in range(STEPS):
        meshes = [shape(kind % 3) for kind in range(6)]
        optimizer.zero_grad()
        F.nll_loss(net(meshes), torch.cat([mesh.y for mesh in meshes])).backward()
        optimizer.step()
        schedule.step()

    torus = shape(1)
    lines = [f"v {x:.4f} {y:.4f} {z:.4f}\n" for x, y, z in torus.pos.tolist()]
    lines += [f"f {a} {b} {c}\n" for a, b, c in (torus.face.T + 1).tolist()]
    (DATA / "torus.obj").write_text("".join(lines))
    (DATA / "torus.json").write_text(json.dumps(net.eval()([torus])[0].tolist()) + "\n")
    torch.save(net.state_dict(), DATA / "net.pt")


if __name__ == "__main__":
    main()
