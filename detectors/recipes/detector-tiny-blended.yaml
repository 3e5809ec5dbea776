# The same network, which sees no swap: only the real faces and their self-blends.
extends: detector-tiny
fakes: self-blended
