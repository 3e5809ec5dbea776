# Table 1's row w/o ΔX, which has no DFT either.
extends: faceinpainter-no-dft
generator: {jr: {residual: false}}
