# Table 1's row w/o z_exp.
extends: faceinpainter-sfi
generator: {sfi: {expression: false}}
