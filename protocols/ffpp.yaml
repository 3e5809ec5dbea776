# HifiFace's Tables 1 and 2 and FaceInpainter's Table 1: 10,000 FaceForensics++ pairs.
dataset: {kind: ffpp, compression: c23, frames: 10}
methods:  # those that the tree lacks are left out
  Deepfakes: {kind: ffpp-fakes, folder: Deepfakes, own_sources: true}
  FaceSwap: {kind: ffpp-fakes, folder: FaceSwap}
  FaceShifter: {kind: ffpp-fakes, folder: FaceShifter, trained_with: arcface, own_sources: true}
  HifiFace: {kind: ffpp-fakes, folder: HifiFace, trained_with: curricularface, own_sources: true}
metrics:
  id: {kind: id_retrieval, network: cosface}
  pose: {kind: pose_error, network: hopenet}
  shape: {kind: shape_error, network: ringnet}
  expression: {kind: expression_error, network: deep3d}
  smd2: {kind: smd2}
  fid: {kind: frechet, network: inception}
  overall: {kind: overall, terms: {id: 1, smd2: 1, pose: -1, expression: -1}}
  ffpp_auc: {kind: auc, network: ffpp-xception}
  ffpp_ap: {kind: ap, network: ffpp-xception}
  dfdc_auc: {kind: auc, network: dfdc-b7}
  dfdc_ap: {kind: ap, network: dfdc-b7}
  # The FF++ detector was trained on 720 of the 1,000 videos.
  ffpp_auc_test: {kind: auc, network: ffpp-xception, split: test}
  ffpp_ap_test: {kind: ap, network: ffpp-xception, split: test}
  dfdc_auc_test: {kind: auc, network: dfdc-b7, split: test}
  dfdc_ap_test: {kind: ap, network: dfdc-b7, split: test}
