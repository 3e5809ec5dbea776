# An EfficientNet-B4 on the same real frames alone, self-blended with SBI's strengths.
extends: detector
network: {backbone: efficientnet-b4, size: 380}
fakes: self-blended
blending: {outline: hull}
