# Table 1's row w/o DFT.
extends: faceinpainter
generator: {jr: {transfer: false}}
