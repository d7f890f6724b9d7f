"""PX4: its uORB topics, which a ULog and px4_msgs both carry, and the ULog file."""
