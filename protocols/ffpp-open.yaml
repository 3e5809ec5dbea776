# The same pairs, with evaluators that download unattended. Not comparable with the papers' figures.
extends: ffpp
metrics:
  id: {network: buffalo}
  pose: {network: 3ddfa}
  shape: {network: 3ddfa}
  expression: {network: 3ddfa}
