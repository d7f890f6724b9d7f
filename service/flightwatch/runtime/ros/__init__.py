"""A node in a ROS 1 or ROS 2 graph."""
