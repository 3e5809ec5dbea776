# The same pairs under heavy compression.
extends: ffpp
dataset: {compression: c40}
