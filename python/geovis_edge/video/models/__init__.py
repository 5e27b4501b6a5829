"""The default networks: their published weights, turned into ONNX without PyTorch."""
