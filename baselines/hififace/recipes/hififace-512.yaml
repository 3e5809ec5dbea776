# Ours-512: one more block in F_up. Set data.enhanced to restored copies of the images.
extends: hififace-256
generator:
  framing: {size: 512}
  upsampling: [256, 128, 64]
discriminator: {width: 32}
