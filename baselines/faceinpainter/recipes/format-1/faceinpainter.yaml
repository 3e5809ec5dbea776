extends: ../faceinpainter.yaml
generator: {framing: {filter: null}}
