"""The named networks: fetched from their makers, and turned into ONNX where they need it."""
