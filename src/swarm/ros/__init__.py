"""The ROS 2 nodes, and the code that starts them."""
