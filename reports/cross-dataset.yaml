# AUC in %, as printed, of detectors that were trained on FaceForensics++. `report --table
# cross-dataset --quoted` shows these rows beside a run's, and never ranks them.
- detector: Xception
  level: frame
  source: DeepfakeBench's README
  figures: {celeb-df: "73.65", dfd: "81.63", dfdc: "70.77", dfdcp: "73.74"}
- detector: EfficientNet-B4
  level: frame
  source: DeepfakeBench's README
  figures: {celeb-df: "74.87", dfd: "81.48", dfdc: "69.55", dfdcp: "72.83"}
- detector: SBI, trained on raw
  level: video
  source: SBI's README
  note: Its DFD is the raw one, which is easier than c23.
  figures: {celeb-df: "93.82", dfd: "97.87", dfdc: "73.01", dfdcp: "85.70", ffiw: "84.52"}
- detector: SBI, trained on c23
  level: video
  source: SBI's README
  note: Its DFD is the raw one, which is easier than c23.
  figures: {celeb-df: "92.87", dfd: "98.16", dfdc: "71.96", dfdcp: "85.51", ffiw: "83.22"}
- detector: SBI, by Effort's authors
  level: video
  source: the table in Effort's README
  note: That its figures are at video level is not verified.
  figures: {celeb-df: "88.6", dfd: "82.7", dfdc: "71.7", dfdcp: "84.8", ffiw: "86.6"}
- detector: Effort
  level: video
  source: the table in Effort's README
  note: That its figures are at video level is not verified.
  figures: {celeb-df: "95.6", dfd: "96.5", dfdc: "84.3", dfdcp: "90.9", ffiw: "92.1"}
