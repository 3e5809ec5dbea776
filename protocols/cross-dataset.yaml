# Detectors on whichever of Celeb-DF, DFD, DFDC, DFDCP, FFIW and UADFV lie under --data. All but
# dfdc-b7 were trained on FaceForensics++. The six download over 3 GB on first use; `--only sbi`
# keeps one, and `--skip dfdc-b7` leaves one out.
dataset: {kind: cross-dataset}
metrics:
  ffpp_auc: {kind: auc, network: ffpp-xception}
  ffpp_video_auc: {kind: auc, network: ffpp-xception, level: video}
  dfb_auc: {kind: auc, network: dfb-xception}
  dfb_video_auc: {kind: auc, network: dfb-xception, level: video}
  dfdc_auc: {kind: auc, network: dfdc-b7}
  dfdc_video_auc: {kind: auc, network: dfdc-b7, level: video}
  sbi_auc: {kind: auc, network: sbi}
  sbi_video_auc: {kind: auc, network: sbi, level: video}
  effort_auc: {kind: auc, network: effort}
  effort_video_auc: {kind: auc, network: effort, level: video}
  gend_auc: {kind: auc, network: gend}
  gend_video_auc: {kind: auc, network: gend, level: video}
min_coverage: 0.8  # people turn away or leave the picture, so some frames have no face
