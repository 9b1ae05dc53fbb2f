"""Rehearsing in Gazebo."""
