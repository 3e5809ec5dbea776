"""`train` and `swap`."""

COMMANDS = ()
