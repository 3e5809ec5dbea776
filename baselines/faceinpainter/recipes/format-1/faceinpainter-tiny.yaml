extends: ../faceinpainter-tiny.yaml
generator: {framing: {filter: null}, jr: {margin: null}}
losses: {jr: null}
