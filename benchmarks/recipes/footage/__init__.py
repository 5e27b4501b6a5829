"""The made-up recordings that `lobby` learns from, each of one person."""
