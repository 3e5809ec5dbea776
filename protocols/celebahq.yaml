# The first 1,000 images take the faces of the next 1,000. Add your results with --method NAME=PATH.
dataset: {kind: folder, flat: true, numbered: true, count: 2000, pairing: halves}
metrics:
  id_top1: {kind: id_retrieval, network: cosface, gallery: sources}
  id_top5: {kind: id_retrieval, network: cosface, gallery: sources, top_k: 5}
  id_similarity: {kind: id_similarity, network: cosface}
  pose: {kind: pose_error, network: hopenet}
  expression: {kind: expression_error, network: deep3d}
  fid: {kind: frechet, network: inception}
