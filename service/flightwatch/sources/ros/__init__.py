"""ROS 1 and 2: one mapping of topics, for bags and for a live graph."""
