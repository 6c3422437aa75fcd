"""Neighbour search, clustering, pooling and batching in `torch-cluster` and PyG."""

from collections.abc import Callable, Iterator

import torch
from torch_cluster import knn_graph, radius_graph
from torch_geometric import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn.pool.consecutive import consecutive_cluster
from torch_geometric.transforms import Cartesian
from torch_geometric.utils import normalized_cut, to_undirected

IN_A_VOXEL = 8
BATCHED = 50


def jobs(
    clouds: int, points: int, dims: int, k: int, channels: int
) -> Iterator[tuple[str, Callable[[], object]]]:
    def graph(size: int) -> Data:
        pos = torch.rand(size, dims)
        x, y = torch.rand(size, channels), torch.zeros(1).long()
        return Cartesian()(Data(x, knn_graph(pos, k), y=y, pos=pos))

    def side(holding: int) -> float:
        return (holding / points) ** (1 / dims)

    data = Batch.from_data_list([graph(points) for _ in range(clouds)])
    x, pos, nodes, threads = data.x, data.pos, data.num_nodes, torch.get_num_threads()
    batch = data.batch if clouds > 1 else None

    yield "knn", lambda: knn_graph(pos, k, batch, num_workers=threads)
    yield "radius", lambda: radius_graph(pos, side(k) / 2, batch, False, 2 * k, num_workers=threads)
    # Ours numbers its clusters without gaps, which PyG leaves to each pooling.
    yield "voxels", lambda: consecutive_cluster(nn.voxel_grid(pos, side(IN_A_VOXEL), batch))
    links = to_undirected(data.edge_index)
    lengths = (pos[links[0]] - pos[links[1]]).norm(dim=1)
    yield "graclus", lambda: nn.graclus(links, normalized_cut(links, lengths, nodes), nodes)

    cluster = nn.voxel_grid(pos, side(IN_A_VOXEL), batch)
    data.edge_attr = None
    yield "max-pool", lambda: nn.max_pool(cluster, data, Cartesian())
    numbered, _ = consecutive_cluster(cluster)
    count = int(numbered.max()) + 1
    yield "mean-pool-x", lambda: nn.global_mean_pool(x, numbered, count)
    yield "global-mean", lambda: nn.global_mean_pool(x, data.batch, clouds)
    yield "global-max", lambda: nn.global_max_pool(x, data.batch, clouds)
    small = [graph(BATCHED) for _ in range(nodes // BATCHED)]
    yield "batching", lambda: Batch.from_data_list(small)
