# The swappers that `onnx-swapper` knows, as insightface 2.1 and FaceFusion 3.8.1 call them.
# Templates are in the crop's pixels. Every embedding is w600k_r50's, which is `buffalo` here.
targets:
  - &arcface-128
    name: target
    size: 128
    template: [[46.2946, 51.6963], [81.5318, 51.5014], [64.0252, 71.7366], [49.5493, 92.3655], [78.7299, 92.2041]]
    normalisation: unit
  - &arcface-256
    name: target
    size: 256
    template: [[92.5892, 103.3926], [163.0636, 103.0028], [128.0504, 143.4732], [99.0986, 184.731], [157.4598, 184.4082]]
    normalisation: signed
  - &first-arcface-256
    name: target
    size: 256
    template: [[90.81143, 116.88686], [165.18857, 116.88686], [128, 156.55543], [97.05829, 198.88], [158.94171, 198.88]]
    normalisation: signed
  - &first-arcface-512
    name: target
    size: 512
    template: [[181.62286, 233.77372], [330.37714, 233.77372], [256, 313.11086], [194.11657, 397.76], [317.88343, 397.76]]
    normalisation: unit
  - &mtcnn-256
    name: target
    size: 256
    template: [[93.60093, 119.63853], [162.0618, 119.25987], [128.04897, 158.57398], [99.92435, 198.65298], [156.6181, 198.3394]]
    normalisation: signed

facefusion: &facefusion {border: edge, mask: facefusion}

models:
  inswapper_128:
    build: InsightFace's inswapper, run as insightface runs it.
    sha256: e4a3f08c753cb72d04e10aa0f7dbe3deebbf39567d4ead6dce08e98aa49e16af
    bytes: 554253681
    contract:
      target: *arcface-128
      embedding: {name: source, conversion: emap, normalise: true}
      output: unit
      mask: insightface
  inswapper_128_fp16:
    build: FaceFusion's half-precision build of InsightFace's inswapper.
    contract:
      <<: *facefusion
      target: *arcface-128
      embedding: {name: source, conversion: emap, normalise: false}
      output: unit
  simswap_256:
    build: FaceFusion's build of SimSwap, with a converted embedding; not the paper's model.
    converter: crossface_simswap.onnx
    contract:
      <<: *facefusion
      target: {<<: *first-arcface-256, normalisation: imagenet}
      embedding: &converted {name: source, conversion: converter, normalise: true}
      output: unit
  simswap_unofficial_512:
    build: FaceFusion's build of an unofficial SimSwap, with a converted embedding; not the paper's model.
    converter: crossface_simswap.onnx
    contract: {<<: *facefusion, target: *first-arcface-512, embedding: *converted, output: unit}
  ghost_1_256: &ghost
    build: FaceFusion's build of GHOST, with a converted embedding; not the paper's model.
    converter: crossface_ghost.onnx
    contract:
      <<: *facefusion
      target: *first-arcface-256
      embedding: {<<: *converted, normalise: false}
      output: signed
  ghost_2_256: *ghost
  ghost_3_256: *ghost
  hififace_unofficial_256:
    build: FaceFusion's build of GuijiAI's unofficial HifiFace, with a converted embedding; not the paper's model.
    converter: crossface_hififace.onnx
    contract: {<<: *facefusion, target: *mtcnn-256, embedding: *converted, output: signed}
  hyperswap_1a_256: &hyperswap
    build: FaceFusion's own HyperSwap.
    contract:
      <<: *facefusion
      target: *arcface-256
      embedding: {name: source, normalise: true}
      output: signed
  hyperswap_1b_256: *hyperswap
  hyperswap_1c_256: *hyperswap
  blendswap_256:
    build: FaceFusion's build of BlendSwap, not its authors' own code.
    contract:
      <<: *facefusion
      target: {name: target, crop: ffhq, size: 256, normalisation: unit}
      source: {name: source, crop: arcface, size: 112, normalisation: unit}
      output: unit
  uniface_256:
    build: FaceFusion's build of UniFace, not its authors' own code.
    contract:
      <<: *facefusion
      target: {name: target, crop: ffhq, size: 256, normalisation: signed}
      source: {name: source, crop: ffhq, size: 256, normalisation: unit}
      output: signed
