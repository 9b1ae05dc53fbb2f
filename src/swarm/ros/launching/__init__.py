"""From settings to running processes, by `swarm` commands and by launch files."""
