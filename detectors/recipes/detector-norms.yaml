# The norms and head of CLIP's ViT-L/14, at GenD's learning rate, on self-blended FaceForensics++.
extends: detector-blended
network: {backbone: vit_large_patch14_clip_quickgelu_224.openai, size: 224}
tune_only: norms
blending: {size: 380}
learning_rate: 3e-4
weight_decay: 0
