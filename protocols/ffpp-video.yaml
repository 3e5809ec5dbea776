# FaceForensics++ as clips: the first 100 frames of each target, and the source's first as its still.
dataset: {kind: ffpp, compression: c23, frames: 100, consecutive: true}
methods:  # those that the tree lacks are left out
  Deepfakes: {kind: ffpp-fakes, folder: Deepfakes, own_sources: true}
  FaceSwap: {kind: ffpp-fakes, folder: FaceSwap, own_sources: true}
  FaceShifter: {kind: ffpp-fakes, folder: FaceShifter, trained_with: arcface, own_sources: true}
  HifiFace: {kind: ffpp-fakes, folder: HifiFace, trained_with: curricularface, own_sources: true}
metrics:
  id_similarity: {kind: id_similarity, network: cosface}
  pose: {kind: pose_error, network: hopenet}
  expression: {kind: expression_error, network: deep3d}
  flicker: {kind: flicker}
  flow_error: {kind: flow_error}
  id_drift: {kind: id_drift, network: cosface}
  mouth_sync: {kind: mouth_sync}
  fvd: {kind: frechet, network: i3d}
  # Papers quote these. They are not ranked.
  warping_error: {kind: warping_error}
  warping_ratio: {kind: warping_ratio}
  tl_id: {kind: tl_id, network: cosface}
  tg_id: {kind: tg_id, network: cosface}
  id_variance: {kind: id_variance, network: cosface}
