# Table 1's row w/ C′: a trained encoder takes the place of the target's three codes.
extends: faceinpainter-sfi
generator: {sfi: {learned: true, expression: false, pose: false, texture: false}}
