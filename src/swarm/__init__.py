"""Learned, decentralized robot teams on ROS 2."""
