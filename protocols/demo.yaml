# A minute's tour on the ORL faces. It needs no data of your own.
dataset: {kind: orl, images: 3}
methods:
  warp: {kind: warp}
  copy-target: {kind: copy-target}
  copy-source: {kind: copy-source}
metrics:
  id: {kind: id_retrieval, network: dlib}
  id_similarity: {kind: id_similarity, network: dlib}
  pose: {kind: pose_error, network: landmarks}
  smd2: {kind: smd2}
  frechet: {kind: frechet, network: dinov2}
  probe_auc: {kind: probe_auc, network: dinov2}
