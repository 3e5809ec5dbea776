# Table 1's row w/o AdaRes, which has no DFT either.
extends: faceinpainter-no-dft
generator: {jr: {blocks: 0}}
