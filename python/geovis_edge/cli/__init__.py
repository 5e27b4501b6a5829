"""The `geovis` command: one module for each subcommand."""
