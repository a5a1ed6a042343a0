"""The one training loop, its checkpoints, and mask mining."""
