# The papers' tables: their columns, and the figures that they print.
#
# A column is found by `kind` and `network`; `name` finds a detector's column when another network
# stands in, and `otherwise` then replaces a heading that would name the paper's evaluator.
# Quoted rows hold the digits as printed, which in faceinpainter-3 are already scaled.

hififace-1:
  source: HifiFace (Wang et al., 2021), Table 1
  datasets: [ffpp]
  pairs: [10000]
  columns:
    - {heading: ID ↑, kind: id_retrieval, network: cosface, decimals: 2}
    - {heading: Pose ↓, kind: pose_error, network: hopenet, decimals: 2}
    - {heading: Shape ↓, kind: shape_error, network: ringnet, decimals: 3}
    - heading: MAC ↓
      cost: macs
      scale: 1.0e-9
      decimals: 2
      note: Billions of multiply-accumulates for one swap.
    - heading: FPS ↑
      cost: fps
      decimals: 2
      note: Depends on the machine, so it is not ranked. The paper used a V100.
  quoted:
    FaceSwap: ["54.19", "2.51", "0.610", null, null]
    FaceShifter: ["97.38", "2.96", "0.511", "121.79", "22.34"]
    SimSwap: ["92.83", "1.53", "0.540", "55.69", "31.17"]
    HifiFace-256: ["98.48", "2.63", "0.437", "102.39", "25.29"]

hififace-2:
  source: HifiFace (Wang et al., 2021), Table 2
  datasets: [ffpp]
  pairs: [10000]
  columns:
    - {heading: FF++ AUC ↓, otherwise: AUC ↓, kind: auc, network: ffpp-xception, name: ffpp_auc, decimals: 2}
    - {heading: FF++ AP ↓, otherwise: AP ↓, kind: ap, network: ffpp-xception, name: ffpp_ap, decimals: 2}
    - {heading: DFDC AUC ↓, otherwise: AUC ↓, kind: auc, network: dfdc-b7, name: dfdc_auc, decimals: 2}
    - {heading: DFDC AP ↓, otherwise: AP ↓, kind: ap, network: dfdc-b7, name: dfdc_ap, decimals: 2}
  quoted:
    FaceSwap: ["66.83", "65.99", "92.30", "92.54"]
    FaceShifter: ["41.62", "42.92", "77.18", "76.50"]
    SimSwap: ["76.44", "72.63", "78.80", "78.44"]
    HifiFace-256: ["38.97", "41.54", "62.29", "59.99"]

faceinpainter-1:
  source: FaceInpainter (Li et al., 2021), Table 1
  datasets: [ffpp]
  pairs: [10000]
  columns:
    - {heading: ID retrieval ↑, kind: id_retrieval, network: cosface, decimals: 2}
    - {heading: Pose ↓, kind: pose_error, network: hopenet, decimals: 2}
    - {heading: Expression ↓, kind: expression_error, network: deep3d, decimals: 3}
    - {heading: SMD2 ↑, kind: smd2, network: smd2, decimals: 3}
    - heading: Overall ↑
      kind: overall
      decimals: 2
      terms: {id_retrieval: 1, pose_error: -1, expression_error: -1, smd2: 1}
  unstated: &unstated The paper does not say how it scales expression error and SMD2, so these columns and Overall need not be on its scale.
  quoted:
    DeepFakes: ["81.96", "4.14", "0.187", "8.835", "86.47"]
    FaceSwap: ["54.19", "2.51", "0.148", "9.573", "61.11"]
    FaceShifter: ["97.38", "2.96", "0.136", "8.483", "102.77"]
    SimSwap: ["92.83", "1.53", null, null, null]
    w/o z_tex: ["97.23", "2.10", "0.121", "8.499", "103.51"]
    w/o z_exp: ["98.43", "1.93", "0.161", "8.660", "105.00"]
    w/o z_pos: ["97.93", "4.97", "0.140", "8.428", "101.25"]
    w/o L_CX: ["98.13", "2.31", "0.135", "8.602", "104.29"]
    w/ C′: ["0.10", "29.57", "0.273", "9.195", "-20.55"]
    SFI-Net: ["97.93", "1.68", "0.117", "8.407", "104.54"]
    w/o DFT: ["98.43", "2.18", "0.139", "8.773", "104.88"]
    w/o ΔX_t: ["98.30", "2.13", "0.134", "8.654", "104.69"]
    w/o AdaRes: ["97.68", "1.85", "0.123", "8.791", "104.50"]
    FaceInpainter: ["97.63", "2.21", "0.141", "11.708", "106.99"]

faceinpainter-3:
  source: FaceInpainter (Li et al., 2021), Table 3
  datasets: [iiit-cfw, cuhk]
  pairs: [1000, 606]
  columns:
    - {heading: ID retrieval ↑, kind: id_retrieval, network: cosface, decimals: 2}
    - {heading: Pose ↓, kind: pose_error, network: hopenet, decimals: 2}
    - {heading: Exp ×10 ↓, kind: expression_error, network: deep3d, scale: 10, decimals: 2}
    - {heading: FID ×0.1 ↓, otherwise: Fréchet ×0.1 ↓, kind: frechet, network: inception, scale: 0.1, decimals: 3}
    - {heading: SMD2 ×0.1 ↑, kind: smd2, network: smd2, scale: 0.1, decimals: 3}
    - heading: Overall ↑
      kind: overall
      decimals: 2
      terms: {id_retrieval: 1, pose_error: -1, expression_error: -10, frechet: -0.1, smd2: 0.1}
  unstated: *unstated
  quoted:
    FaceSwap, IIIT-CFW: ["59.00", "3.66", "2.93", "7.236", "1.705", "46.88"]
    FaceInpainter, IIIT-CFW: ["89.13", "1.90", "3.01", "3.646", "2.802", "83.38"]
    FaceSwap, CUHK: ["86.10", "1.15", "2.13", "2.407", "1.581", "81.99"]
    FaceInpainter, CUHK: ["88.36", "0.99", "2.23", "2.148", "2.843", "85.84"]

faceinpainter-4:
  source: FaceInpainter (Li et al., 2021), Table 4
  datasets: [ffpp]
  pairs: [1000]
  needs: the ratings of a user study, from `hifibench study make` and `hifibench study score`
  columns:
    - {heading: Identity ↑, kind: identity_rating, decimals: 2}
    - {heading: Attribute ↑, kind: attribute_rating, decimals: 2}
    - {heading: Boundary ↑, kind: boundary_rating, decimals: 2}
    - {heading: Occlusion ↑, kind: occlusion_rating, decimals: 2}
    - {heading: Realism ↑, kind: realism_rating, decimals: 2}
  unstated: The paper had ten raters, and does not give its wording, anchors or images, so its ratings need not be on this scale.
  quoted:
    DeepFakes: ["43.96", "34.14", "22.57", "44.11", "20.56"]
    FaceSwap: ["31.64", "41.22", "50.55", "42.25", "47.89"]
    FaceShifter: ["93.64", "81.22", "84.34", "94.11", "85.66"]
    SFI-Net: ["90.83", "71.53", "55.78", "40.22", "50.58"]
    FaceInpainter: ["95.83", "89.53", "88.34", "93.67", "92.50"]
