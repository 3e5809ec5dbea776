# The London set: each neutral portrait takes the next person's smiling face.
extends: demo
dataset: {kind: london}
metrics:
  pose: {kind: pose_error, network: 3ddfa}
  shape: {kind: shape_error, network: 3ddfa}
  expression: {kind: expression_error, network: 3ddfa}
