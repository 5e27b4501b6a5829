"""Recognizer, streams, the model file and the back ends."""
