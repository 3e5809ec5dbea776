# Learns on a CPU, with no gated weights. It shows that training works, not the paper's results.
kind: hififace
steps: 4000
batch_size: 8
save_every: 250
sample_every: 250
generator:
  framing:
    size: 64
    filter: lanczos
    # Tight from the forehead to the chin, since pixels are few.
    template: [[0.323, 0.333], [0.677, 0.333], [0.5, 0.534], [0.354, 0.74], [0.646, 0.74]]
  encoder: [16, 32, 48, 96]
  upsampling: [32, 16]
  recogniser: dlib
  regressor: 3ddfa
  coefficients: [shape, expression, camera]
  identity_gain: 8
discriminator: {width: 8, widest: 64, learning_rate: 0.0003}
data: {mirror: true}
masks: {dilation: 0.02}
perceptual: resnet18
losses:
  identity: 8
  segmentation: 20
  reconstruction: 30
  perceptual: 15
  low: 0  # I_low has 16 pixels a side, too few to show who it is
  cycle_every: 8
  r1_every: 8
learning_rate: 0.001
ema: 0.995
