# The same pairing and metrics on FFHQ.
extends: celebahq
