"""Where the five landmarks lie in DeepfakeBench's crops of 256×256 pixels."""

# Upstream aligns five of dlib's landmarks, which lie elsewhere on the face than ours. This is
# where MTCNN's fall in its crops, fitted on the London set by benchmarks/fit_dlib.py.
DFB_POINTS = (
    (96.5, 126.6),
    (159.1, 123.9),
    (129.2, 158.3),
    (103.9, 191.2),
    (157.5, 189.0),
)
