"""The recipes that train the bundled models."""
