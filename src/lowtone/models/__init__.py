"""Instances, encoders, one module for each model family, and the model folder."""
