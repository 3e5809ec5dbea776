# Learns on a CPU, with no gated weights. It shows that training works, not the paper's results.
kind: faceinpainter
steps: 1200
batch_size: 8
jr_batch: 0.5
precision: bf16
save_every: 100
sample_every: 250
generator:
  framing:
    size: 128
    filter: lanczos
    # ArcFace's template, moved up until the chin is inside.
    template: [[0.342, 0.351], [0.658, 0.351], [0.5, 0.53], [0.37, 0.714], [0.63, 0.714]]
  recogniser: dlib
  regressor: 3ddfa
  backbone: resnet18
  texture_tap: 0
  # A constant of 16×16 forms a face in far fewer steps than one of 4×4.
  sfi: {style: 192, mapping: 2, widths: [64, 32, 16], initial_gain: 0.1}
  jr: {style: 64, blocks: 2, widths: [48, 32, 16, 8, 8], atoms: 16, taps: [3, 2, 1, 0], margin: 0.02}
discriminator: {width: 8, widest: 64, learning_rate: 0.0003}
data: {mirror: true}
augmentation: {crop: 0.02, rotation: 2, brightness: 0.1, saturation: 0.1, contrast: 0.1, colour: 0.02}
# In a short run it is reconstruction, not the discriminator, that teaches what a face looks like.
losses:
  identity: 5
  reconstruction: 1000
  expression: 1
  pose: 1
  contextual: 2
  path: 0.5
  r1: 1
  # At those weights JR-Net would put the target's own features back.
  jr: {identity: 20, reconstruction: 300, adversarial: 5, contextual: 10}
  path_every: 16
  contextual_taps: [2]
  perceptual_taps: [0, 1]
same_image: 0.375
invention: 0.4
rates: {stylegan: 0.015, plain: 0.001, momentum: 0.8}
ema: 0.98
