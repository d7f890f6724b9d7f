"""A real ROS publisher beside the real service: `python -m tests.runtime.ros_peer ros1|ros2 STATE`.

It publishes the demo flight as mavros would, with an IMU that sticks in the air, and prints what came back.
"""

import contextlib
import json
import subprocess
import sys
import threading
import time

from pymavlink.dialects.v20 import ardupilotmega as mav

from tests.runtime.autopilot import tlog_records
from tests.runtime.process import Service, until

NAMESPACE = "/uav1/mavros"
STICKS_AT_S, ENDS_AT_S, SPEED = 30, 38, 8
PARAMETERS = {
    "FRAME_CLASS": 1,
    "FRAME_TYPE": 1,
    **{f"SERVO{9 + motor}_FUNCTION": 33 + motor for motor in range(4)},
}


class Ros1:
    def __init__(self, stack):
        import rosgraph
        import rospy

        self._rospy, self._stack, self._online = rospy, stack, rosgraph.is_master_online
        self.Time = rospy.Time
        self._start_master()
        rospy.init_node("vehicle", disable_signals=True, disable_rosout=True)

    def _start_master(self):
        self._master = self._stack.enter_context(subprocess.Popen(["rosmaster", "--core"], stdout=sys.stderr))
        self._stack.callback(self._master.kill)
        until(self._online, "the master")

    def restart_master(self):
        """Returns once the service has told the new master of its diagnostics."""
        self._master.kill()
        self._master.wait()
        self._start_master()
        until(lambda: "/diagnostics" in dict(self._rospy.get_published_topics()), "the service to register")

    def publisher(self, kind, topic):
        publisher = self._rospy.Publisher(topic, kind, queue_size=1000)
        return publisher.publish, publisher.get_num_connections

    def subscribe(self, kind, topic, callback):
        self._rospy.Subscriber(topic, kind, callback)

    def hold_parameters(self):
        from std_msgs.msg import Empty

        self._rospy.set_param(f"{NAMESPACE}/param", PARAMETERS)
        self.publisher(Empty, f"{NAMESPACE}/param/param_value")

    def spin(self):
        pass


class Ros2:
    def __init__(self, stack):
        import rclpy
        from builtin_interfaces.msg import Time
        from rclpy.qos import QoSProfile, ReliabilityPolicy

        rclpy.init()
        stack.callback(rclpy.shutdown)
        self._stack = stack
        self._rclpy, self._node = rclpy, rclpy.create_node("vehicle")
        self._qos = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.Time = lambda sec, nanosec: Time(sec=sec, nanosec=nanosec)

    def publisher(self, kind, topic):
        publisher = self._node.create_publisher(kind, topic, self._qos)
        return publisher.publish, publisher.get_subscription_count

    def subscribe(self, kind, topic, callback):
        self._node.create_subscription(kind, topic, callback, 100)

    def hold_parameters(self):
        from rclpy.executors import SingleThreadedExecutor
        from std_msgs.msg import Empty

        node, executor = self._rclpy.create_node("param", namespace=NAMESPACE), SingleThreadedExecutor()
        node.declare_parameters("", list(PARAMETERS.items()))
        node.create_publisher(Empty, f"{NAMESPACE}/param/event", 1)
        executor.add_node(node)
        threading.Thread(target=executor.spin, daemon=True).start()
        self._stack.callback(executor.shutdown)

    def spin(self):
        self._rclpy.spin_once(self._node, timeout_sec=0)


def flight(ros):
    """(seconds, topic, message), forward-left-up."""
    from sensor_msgs.msg import FluidPressure, Imu, NavSatFix

    reader, imu = mav.MAVLink(None), None
    for time_s, frame in (record for record in tlog_records() if record[0] < ENDS_AT_S):
        sent = reader.decode(bytearray(frame))
        if sent.get_type() == "RAW_IMU":
            imu = sent if time_s < STICKS_AT_S else imu
            topic, message = "imu/data_raw", Imu()
            accel, gyro = message.linear_acceleration, message.angular_velocity
            accel.x, accel.y, accel.z = (9.80665e-3 * value for value in (imu.xacc, -imu.yacc, -imu.zacc))
            gyro.x, gyro.y, gyro.z = (1e-3 * value for value in (sent.xgyro, -sent.ygyro, -sent.zgyro))
        elif sent.get_type() == "SCALED_PRESSURE":
            topic, message = "imu/static_pressure", FluidPressure(fluid_pressure=100 * sent.press_abs)
        elif sent.get_type() == "GPS_RAW_INT":
            topic = "global_position/raw/fix"
            message = NavSatFix(latitude=sent.lat * 1e-7, longitude=sent.lon * 1e-7, altitude=sent.alt * 1e-3)
            message.status.status = 0
        else:
            continue
        message.header.stamp = ros.Time(1_800_000_000 + int(time_s), int(time_s % 1 * 1e9))
        yield time_s, f"{NAMESPACE}/{topic}", message


def main(version, state):
    from diagnostic_msgs.msg import DiagnosticArray

    statuses, texts = set(), []

    def note(array):
        statuses.update(
            (s.name, s.level if version == "ros1" else s.level[0], s.message) for s in array.status
        )

    with contextlib.ExitStack() as stack:
        service = stack.enter_context(Service("run", version, "--state", state))  # before there is a graph
        ros = (Ros1 if version == "ros1" else Ros2)(stack)
        ros.subscribe(DiagnosticArray, "/diagnostics", note)
        if version == "ros1":
            from mavros_msgs.msg import StatusText

            ros.subscribe(
                StatusText, f"{NAMESPACE}/statustext/send", lambda message: texts.append(message.text)
            )
        ros.hold_parameters()  # published before the service came
        messages = list(flight(ros))
        kinds = {topic: type(message) for _, topic, message in messages}
        publishers = {topic: ros.publisher(kind, topic) for topic, kind in kinds.items()}
        until(lambda: all(listeners() for _, listeners in publishers.values()), "the service to subscribe")
        time.sleep(1)
        start = time.monotonic()
        for time_s, topic, message in messages:
            time.sleep(max(0, start + time_s / SPEED - time.monotonic()))
            publishers[topic][0](message)
        alarms = until(service.alarms, "an alarm")
        until(lambda: ros.spin() or any(s[2] == alarms[0]["message"] for s in set(statuses)), "diagnostics")
        if version == "ros1":
            until(
                lambda: any(alarms[0]["message"].partition(":")[0] in text for text in texts),
                "the pilot's text",
            )
            ros.restart_master()
        print(json.dumps({"alarms": alarms, "statuses": list(statuses), "texts": texts}))


if __name__ == "__main__":
    main(*sys.argv[1:])
