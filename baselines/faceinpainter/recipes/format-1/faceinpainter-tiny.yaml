extends: ../faceinpainter-tiny.yaml
generator: {framing: {filter: null}}
