"""A ROS 2 node that feeds /joint_states to a co-agent, and publishes its cue. Start `coagent serve` first.

    python ros2_joint_state.py --joints shoulder elbow --when "abs(elbow_effort) > 5" --lead 0.5 --rate 100

/coagent/warn carries "on", "off", "learning" or "lost". This has been run against a stand-in for rclpy only.
"""

import argparse
import sys

import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from coagent import Cue
from coagent.service.live import LiveClient

QUANTITIES = ("position", "velocity", "effort")


class CoAgentNode(Node):
    def __init__(self, coagent):
        super().__init__("coagent")
        self.coagent = coagent
        self.publisher = self.create_publisher(String, "coagent/warn", 1)
        self.create_subscription(JointState, "joint_states", self.take, qos_profile_sensor_data)
        self.create_timer(0.02, self.publish)  # on a timer, so that a silent robot shows as lost

    def take(self, message):
        """Joints come in any order, an array may be empty, and other robots may share the topic."""
        values = {
            f"{joint}_{quantity}": value
            for quantity in QUANTITIES
            for joint, value in zip(message.name, getattr(message, quantity), strict=False)
            if f"{joint}_{quantity}" in self.coagent.settings.signals
        }
        if values:
            time_s = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            self.coagent.step(values, time_s=time_s or None)  # some drivers leave the stamp at zero

    def publish(self):
        cue = self.coagent.latest().cues["warn"]
        self.publisher.publish(String(data="on" if cue.on else "off" if cue.state == "ready" else cue.state))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--joints", nargs="+", required=True)
parser.add_argument("--when", required=True)
parser.add_argument("--lead", type=float, required=True)
parser.add_argument("--rate", type=float, required=True, help="of /joint_states, in Hz")
parser.add_argument("--address", default="tcp://127.0.0.1:5577")
args = parser.parse_args(remove_ros_args(sys.argv)[1:])

signals = [f"{joint}_{quantity}" for joint in args.joints for quantity in QUANTITIES]
cues = {"warn": Cue(args.when, args.lead)}
rclpy.init()
try:
    with LiveClient(signals, args.rate, cues=cues, partner="ros", address=args.address) as coagent:
        rclpy.spin(CoAgentNode(coagent))
finally:
    rclpy.try_shutdown()
