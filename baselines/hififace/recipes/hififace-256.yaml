# Ours-256. The layout, loss weights and optimiser are the defaults, which are the paper's.
kind: hififace
steps: 200000
batch_size: 32
precision: bf16
generator:
  framing: {filter: lanczos}
data: {smallest: 256}
masks: {parser: bisenet, dilation: 0.03}
morphable: basel
perceptual: vgg16
