"""The command line. Commands import their machinery when called, so that --help is quick."""
