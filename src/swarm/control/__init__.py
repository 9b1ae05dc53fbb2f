"""Driving real bases: drive types, limits and collision avoidance. It has no ROS."""
