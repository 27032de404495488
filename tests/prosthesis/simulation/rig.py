"""A simulated arm on a made-up clock."""

from prosthesis.simulation.arm import SimulatedArm
from prosthesis.simulation.mechanism import Mechanism
from tests.prosthesis.arm.contract import Rig


def simulated_rig(mechanism=None):
    mechanism, now = mechanism or Mechanism(), [0.0]
    arms = []

    def open_arm(allow_motion):
        arms.append(SimulatedArm(mechanism, clock=lambda: now[0], allow_motion=allow_motion))
        return arms[-1]

    def wait(seconds):
        now[0] += seconds
        arms[-1]._catch_up()

    return Rig(open_arm, mechanism, wait)
