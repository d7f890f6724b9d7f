"""MAVLink 1 and 2, from a live link, a tlog or a bag."""
