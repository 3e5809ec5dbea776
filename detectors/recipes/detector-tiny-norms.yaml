# The norms and head of DINOv2's first blocks, on London's self-blended faces, for a CPU.
extends: detector-tiny-blended
network: {backbone: vit_small_patch14_dinov2.lvd142m, size: 126, blocks: 6}
tune_only: norms
precision: bf16
learning_rate: 3e-3
weight_decay: 0
