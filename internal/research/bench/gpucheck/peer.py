"""Times 3D-RetinaNet's I3D-50 as plain PyTorch layers, and prints the best seconds for a clip.

Usage: peer.py DEVICE WIDTH HEIGHT SECONDS

It has the published layers, with random weights. Decoding and selecting the boxes are left out, to its advantage.
"""

import sys
import time

try:
    import torch
    from torch import Tensor, nn
    from torch.nn import functional
except ImportError as missing:
    sys.exit(str(missing))

ANCHORS, CLASSES, WIDTH = 9, 149, 256


def convolution(ins: int, outs: int, frames: int = 1, side: int = 1, stride: int = 1, bias: bool = False) -> nn.Module:
    return nn.Conv3d(
        ins, outs, (frames, side, side), (1, stride, stride), (frames // 2, side // 2, side // 2), bias=bias
    )


def normalised(ins: int, outs: int, frames: int = 1, side: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(convolution(ins, outs, frames, side, stride), nn.BatchNorm3d(outs))


class Block(nn.Module):
    def __init__(self, ins: int, inner: int, frames: int, stride: int) -> None:
        super().__init__()
        steps = normalised(ins, inner, frames), nn.ReLU(True), normalised(inner, inner, 1, 3, stride), nn.ReLU(True)
        self.branch = nn.Sequential(*steps, normalised(inner, 4 * inner))
        self.shortcut = nn.Identity() if ins == 4 * inner else normalised(ins, 4 * inner, stride=stride)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.branch(x).add_(self.shortcut(x)))


def stage(ins: int, inner: int, stride: int, frames: list[int]) -> nn.Module:
    first = Block(ins, inner, frames[0], stride)
    return nn.Sequential(first, *(Block(4 * inner, inner, span, 1) for span in frames[1:]))


def head(per_anchor: int) -> nn.Module:
    tower = [step for _ in range(3) for step in (convolution(WIDTH, WIDTH, 1, 3, bias=True), nn.ReLU(True))]
    return nn.Sequential(*tower, convolution(WIDTH, ANCHORS * per_anchor, 3, 3, bias=True))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stem = normalised(3, 64, 1, 7, 2), nn.ReLU(True), nn.MaxPool3d((1, 3, 3), (1, 2, 2))
        self.to_c3 = nn.Sequential(
            *stem, stage(64, 64, 1, [3, 3, 3]), nn.MaxPool3d((2, 1, 1)), stage(256, 128, 2, [3, 1, 3, 1])
        )
        self.to_c4, self.to_c5 = stage(512, 256, 2, [3, 1] * 3), stage(1024, 512, 2, [3, 3, 1])
        self.to_p6, self.to_p7 = convolution(2048, WIDTH, 1, 3, 2), convolution(WIDTH, WIDTH, 1, 3, 2)
        self.laterals = nn.ModuleList(convolution(ins, WIDTH) for ins in (2048, 1024, 512))
        self.smoothers = nn.ModuleList(convolution(WIDTH, WIDTH, 1, 3) for _ in range(3))
        self.offsets, self.classes = head(4), head(CLASSES)

    def forward(self, clip: Tensor) -> list[Tensor]:
        c3 = self.to_c3(clip)
        c4 = self.to_c4(c3)
        c5 = self.to_c5(c4)
        p6 = self.to_p6(c5)
        levels, coarser = [p6, self.to_p7(p6.relu())], None
        for maps, lateral, smoother in zip((c5, c4, c3), self.laterals, self.smoothers, strict=True):
            maps = lateral(maps)
            coarser = maps if coarser is None else maps + functional.interpolate(coarser, maps.shape[2:])
            levels.insert(0, smoother(coarser))
        levels = [level.repeat_interleave(2, 2) for level in levels]
        return [last(level) for last in (self.offsets, self.classes) for level in levels]


def best_time(device: str, width: int, height: int, limit: float) -> float:
    network = Network().to(device).eval()
    clip = torch.randn(1, 3, 8, -(-height // 32) * 32, -(-width // 32) * 32)
    times: list[float] = []
    with torch.no_grad():
        while len(times) < 2 or sum(times[1:]) < limit:  # the first run is cold
            began = time.perf_counter()
            network(clip.to(device))[-1].cpu()  # which waits for the card
            times.append(time.perf_counter() - began)
    return min(times)


if __name__ == "__main__":
    if sys.argv[1] == "cuda" and not torch.cuda.is_available():
        sys.exit("this PyTorch has no GPU")
    print(best_time(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4])))
