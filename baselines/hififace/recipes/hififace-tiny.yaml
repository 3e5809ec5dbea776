# Learns on a CPU, with no gated weights. It shows that training works, not the paper's results.
kind: hififace
steps: 3000
batch_size: 8
save_every: 250
sample_every: 250
generator:
  framing:
    size: 64
    # ArcFace's template, moved up until the chin is inside.
    template: [[0.342, 0.351], [0.658, 0.351], [0.5, 0.53], [0.37, 0.714], [0.63, 0.714]]
  encoder: [16, 32, 48, 96, 128]
  bottleneck: 1
  upsampling: [32, 16]
  recogniser: dlib
  regressor: 3ddfa
  coefficients: [shape, expression, camera]
  identity_gain: 8
discriminator: {width: 8, widest: 64, learning_rate: 0.0003}
data: {mirror: true}
masks: {dilation: 0.02}
perceptual: resnet18
losses: {low: 0, cycle_every: 8, r1_every: 8}
learning_rate: 0.001
ema: 0.99
