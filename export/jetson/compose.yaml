# Laid over ../compose.yaml, from whose folder the paths start. docs/jetson.md says how.
services:
  geovis:
    build:
      dockerfile: export/jetson/Dockerfile
      args: [BASE, CUDAARCHS]
    runtime: nvidia
    # The GPU's device files belong to these two groups. The second has no fixed number.
    group_add:
      - video
      - ${RENDER_GROUP:?set it to the number of the host's group "render"}
