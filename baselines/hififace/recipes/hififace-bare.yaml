# Bare: no fusion of features or of images, and so no masks.
extends: hififace-256
generator: {fusion: bare}
losses: {segmentation: 0}
masks: null
