# Blend: images are fused, features are not.
extends: hififace-256
generator: {fusion: blend}
