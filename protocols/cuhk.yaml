# FaceInpainter's Table 3 on sketches.
extends: iiit-cfw
dataset: {count: 606}
