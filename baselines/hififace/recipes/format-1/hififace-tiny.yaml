extends: ../hififace-tiny.yaml
generator: {framing: {filter: null}}
