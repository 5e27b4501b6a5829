"""python -m geovis_edge"""

from geovis_edge.cli.main import main

if __name__ == "__main__":
    main()
