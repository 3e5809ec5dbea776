"""User studies: a static site for raters, and their answers as a run."""
