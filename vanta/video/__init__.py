"""Recorded cameras: their frames, and the effects that show in them."""
