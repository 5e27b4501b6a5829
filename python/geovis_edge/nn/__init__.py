"""The networks in PyTorch, which is their definition: one module for each block."""
