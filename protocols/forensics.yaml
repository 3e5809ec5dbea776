# Each detector against each method, on videos that none of them was trained on, and how its AUC
# falls as real and fake frames are degraded alike.
dataset: {kind: ffpp, compression: c23, split: test}
methods:  # those that the tree lacks are left out
  Deepfakes: {kind: ffpp-fakes, folder: Deepfakes}
  FaceSwap: {kind: ffpp-fakes, folder: FaceSwap}
  FaceShifter: {kind: ffpp-fakes, folder: FaceShifter}
  HifiFace: {kind: ffpp-fakes, folder: HifiFace}
metrics:
  ffpp_auc: {kind: auc, network: ffpp-xception}
  dfdc_auc: {kind: auc, network: dfdc-b7}
  dfb_auc: {kind: auc, network: dfb-xception}
  sbi_auc: {kind: auc, network: sbi}
sweep:
  metrics: [ffpp_auc, dfdc_auc, dfb_auc, sbi_auc]
