extends: ../detector-tiny-blended.yaml
blending: null
