"""One real robot's whole logic. It has no ROS, and reads the time from a clock that it is given."""
