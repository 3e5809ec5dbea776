# Concat: the encoder's features are joined to the decoder's, not blended with them.
extends: hififace-256
generator: {fusion: concat}
