# FaceInpainter's Table 3 on cartoons. Add your results with --method NAME=PATH.
dataset: {kind: folder, flat: true, count: 1000, pairing: reverse}
metrics:
  id: {kind: id_retrieval, network: cosface}
  pose: {kind: pose_error, network: hopenet}
  expression: {kind: expression_error, network: deep3d}
  fid: {kind: frechet, network: inception}
  smd2: {kind: smd2}
  overall: {kind: overall, terms: {id: 1, smd2: 0.1, pose: -1, expression: -10, fid: -0.1}}
