# Table 1's row w/o L_CX.
extends: faceinpainter-sfi
losses: {contextual: 0}
