# Table 1's row w/o z_pos.
extends: faceinpainter-sfi
generator: {sfi: {pose: false}}
