#!/bin/bash
# Real peers for tests/runtime: rospy and its master, rclpy, MAVProxy, and systemd's checker.
set -euo pipefail

DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-upgrade \
    iproute2 python3-diagnostic-msgs python3-rosmaster python3-rospy python3-sensor-msgs systemd
pip install -q --no-deps MAVProxy

# These wheels restart every Python that can see their .pth file, so they get a folder of their own.
prefix=$(python -c 'import sys; print(sys.prefix)')
if [ ! -d "$prefix/ros2/lib" ]; then
    pip install -q --no-compile --no-warn-conflicts --no-warn-script-location --ignore-installed --prefix "$prefix/ros2" \
        ros-diagnostic-msgs ros-rclpy ros-rmw-fastrtps-cpp ros-sensor-msgs
    rm -rf "$prefix"/ros2/lib/python*/site-packages/numpy*
fi
