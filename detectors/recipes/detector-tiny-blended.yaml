# The same network, which sees no swap: only the real faces and their self-blends.
extends: detector-tiny
fakes: self-blended
# Swappers match the mean colour and leave no double image, so a short run is not spent on those.
blending:
  size: 256
  erosion: 0.06
  ratios: [1]
  shift: 0.03
  colour: 0.02
  tint: 0
  complexion: 0.5
  shading: 0.1
  sharpened: 0.3
  downscale: 2
