# An Xception on FaceForensics++'s training split, against the methods that the tree holds.
kind: detector
network: {backbone: legacy_xception.tf_in1k, size: 299}
protocol: ffpp
set: {dataset.frames: 32}
steps: 30000
batch_size: 32
precision: bf16
