"""Sets of real and fake videos or images, which have no pairs."""
