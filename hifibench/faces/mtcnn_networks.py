"""MTCNN's three networks, under the names of facenet-pytorch's files.

Importing that package's own would take a second, since it imports all of torchvision.
"""

from torch import Tensor, nn


class Stage(nn.Module):
    """Gives the box corrections first, and two logits last."""

    def __init__(self, widths: list[int], pools: list[int], dense: int, heads: list[int]) -> None:
        super().__init__()
        self._pools, self._convolutions = pools, len(widths)
        for n, (before, width) in enumerate(zip([3, *widths], widths, strict=False), 1):
            last = dense and n == len(widths)
            self.add_module(f"conv{n}", nn.Conv2d(before, width, 2 if last else 3))
            self.add_module(f"prelu{n}", nn.PReLU(width))
        if dense:
            n += 1
            self.add_module(f"dense{n}", nn.Linear(9 * widths[-1], dense))
            self.add_module(f"prelu{n}", nn.PReLU(dense))
        self._heads = [
            f"{'dense' if dense else 'conv'}{n + 1}_{k}" for k in range(1, len(heads) + 1)
        ]
        for name, size in zip(self._heads, heads, strict=True):
            self.add_module(
                name, nn.Linear(dense, size) if dense else nn.Conv2d(widths[-1], size, 1)
            )

    def forward(self, x: Tensor) -> list[Tensor]:
        layers = dict(self.named_children())
        for n in range(1, self._convolutions + 1):
            x = layers[f"prelu{n}"](layers[f"conv{n}"](x))
            if n <= len(self._pools):
                x = nn.functional.max_pool2d(x, self._pools[n - 1], 2, ceil_mode=True)
        if dense := layers.get(f"dense{n + 1}"):
            x = layers[f"prelu{n + 1}"](dense(x.permute(0, 3, 2, 1).flatten(1)))
        logits, *others = (layers[name](x) for name in self._heads)
        return [*others, logits]


def stages() -> list[Stage]:
    """P-Net, R-Net and O-Net."""
    return [
        Stage([10, 16, 32], pools=[2], dense=0, heads=[2, 4]),
        Stage([28, 48, 64], pools=[3, 3], dense=128, heads=[2, 4]),
        Stage([32, 64, 64, 128], pools=[3, 3, 2], dense=256, heads=[2, 4, 10]),
    ]
