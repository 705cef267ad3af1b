"""Turns the pixels that an agent observes into features, and finds effects in them."""
