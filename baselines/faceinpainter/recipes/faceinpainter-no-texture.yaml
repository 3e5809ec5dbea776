# Table 1's row w/o z_tex.
extends: faceinpainter-sfi
generator: {sfi: {texture: false}}
