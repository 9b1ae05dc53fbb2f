"""What robots send, and one robot's hops within a tick. It has no ROS and no clock."""
