"""Published tables, table layouts and templates."""
