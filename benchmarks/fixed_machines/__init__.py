"""The measurements of the scene networks and of `lobby`."""
