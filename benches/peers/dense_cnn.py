"""The dense CNN that equals the trainer's `--model mnist`: its seconds per epoch in PyTorch.

python dense_cnn.py MNIST_FOLDER [epochs]
"""

import gzip
import sys
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn


def read(path: Path, header: int) -> torch.Tensor:
    return torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8)[
        header:
    ]


def block(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 5, padding=2), nn.MaxPool2d(2), nn.ELU()]


def main(folder: str, epochs: str = "1") -> None:
    images = read(Path(folder, "train-images-idx3-ubyte.gz"), 16).view(-1, 1, 28, 28) / 255
    labels = read(Path(folder, "train-labels-idx1-ubyte.gz"), 8).long()
    head = [nn.Flatten(), nn.Linear(3136, 512), nn.ELU(), nn.Dropout(0.5), nn.Linear(512, 10)]
    for layout in (torch.contiguous_format, torch.channels_last):
        net = nn.Sequential(*block(1, 32), *block(32, 64), *head).to(memory_format=layout)
        optimizer = torch.optim.Adam(net.parameters(), 0.002)
        start = time.perf_counter()
        for batch in (b for _ in range(int(epochs)) for b in torch.randperm(len(images)).split(64)):
            optimizer.zero_grad()
            F.cross_entropy(net(images[batch]), labels[batch]).backward()
            optimizer.step()
        print(f"{layout}: {(time.perf_counter() - start) / int(epochs):.2f} s per epoch")


if __name__ == "__main__":
    main(*sys.argv[1:])
