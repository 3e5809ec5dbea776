# An EfficientNet-B4 on the same real frames alone, with self-blended fakes.
extends: detector
network: {backbone: efficientnet-b4, size: 380}
fakes: self-blended
