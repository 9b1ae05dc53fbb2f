"""Recording runs as rosbag2 folders, and reading, verifying and showing them."""
