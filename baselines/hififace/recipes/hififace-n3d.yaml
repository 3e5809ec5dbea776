# Ours-n3d: the recogniser's vector alone, and no shape loss.
extends: hififace-256
generator: {coefficients: []}
losses: {shape: 0}
