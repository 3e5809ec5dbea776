# The papers' columns, and those that later papers add.
extends: ffpp
metrics:
  id_similarity: {kind: id_similarity, network: cosface}
  id_leakage: {kind: id_leakage, network: cosface}
  source_leakage: {kind: source_leakage, network: cosface}
  lighting: {kind: lighting_error, network: deep3d}
  gaze: {kind: gaze_error, network: facemesh}
  background_psnr: {kind: background_psnr}
  background_ssim: {kind: background_ssim}
  background_lpips: {kind: background_lpips}
