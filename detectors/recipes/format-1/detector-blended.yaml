extends: ../detector-blended.yaml
blending: null
