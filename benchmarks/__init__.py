"""Speed, memory and accuracy. Run each from the repository root: python -m benchmarks.NAME"""
