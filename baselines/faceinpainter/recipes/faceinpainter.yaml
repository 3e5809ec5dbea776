# Both stages, SFI-Net at 256 and JR-Net at 512. The loss weights are the defaults: the paper's.
kind: faceinpainter
steps: 200000
batch_size: 16
precision: bf16
generator:
  framing: {size: 512, filter: lanczos}
  recogniser: arcface
  regressor: 3ddfa
  backbone: vgg19
  masks: {parser: bisenet, labels: [1, 2, 3, 4, 5, 7, 8, 10, 11, 12, 13, 14]}  # face and neck
discriminator: {width: 32}
data: {smallest: 256}
