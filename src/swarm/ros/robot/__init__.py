"""The robot node, and the topics that join a real robot to its lab."""
