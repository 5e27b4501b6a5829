"""Plain values: frames, tracks, skeletons, zones and timelines."""
