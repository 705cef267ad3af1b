"""The parts of online learning that need no Ray."""
