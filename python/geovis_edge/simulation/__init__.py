"""Synthetic scenes with true labels, and the faults of a real tracker."""
