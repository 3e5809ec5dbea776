"""Finding faces in frames and cropping them."""
