extends: ../hififace-256.yaml
generator: {framing: {filter: null}}
