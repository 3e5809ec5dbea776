# Table 1's row SFI-Net: stage one alone.
extends: faceinpainter
generator: {refine: false}
