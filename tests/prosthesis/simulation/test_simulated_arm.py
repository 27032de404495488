import math
from dataclasses import replace

import pytest

from prosthesis.arm.bento import ELBOW, HAND, SHOULDER
from prosthesis.simulation.mechanism import Mechanism
from prosthesis.simulation.scene import Block, Scene, Wall, side_walls, wrist_and_tip
from tests.prosthesis.arm.contract import MotionContract, drive
from tests.prosthesis.simulation.rig import simulated_rig


class TestSimulatedArm(MotionContract):
    @pytest.fixture
    def rig(self):
        return simulated_rig()


def go(mechanism, joint, goal_rad, seconds=3.0):
    mechanism.goal_rad[joint] = goal_rad
    mechanism.advance(seconds)


def test_the_step_length_does_not_change_the_motion():
    coarse, fine = Mechanism(), Mechanism()
    go(coarse, SHOULDER, 1.0, 0.5)
    for _ in range(100):
        go(fine, SHOULDER, 1.0, 0.005)
    assert fine.position_rad == pytest.approx(coarse.position_rad, abs=1e-6)
    assert fine.load == pytest.approx(coarse.load, abs=1e-6)


def test_gravity_loads_the_elbow_less_as_it_rises():
    mechanism = Mechanism()
    level = mechanism.load[ELBOW]
    go(mechanism, ELBOW, 0.78)
    assert 0 < mechanism.load[ELBOW] < 0.8 * level


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_wall_stops_the_arm_and_loads_and_heats_the_shoulder(sign):
    mechanism = Mechanism(side_walls())
    go(mechanism, SHOULDER, sign * 1.5, 90.0)
    assert mechanism.touching
    assert mechanism.position_rad[SHOULDER] == pytest.approx(sign * 0.6, abs=0.02)
    assert mechanism.load[SHOULDER] == sign
    assert mechanism.temperature_c[SHOULDER] > 70 > 35 > mechanism.temperature_c[ELBOW]
    go(mechanism, SHOULDER, 0.0, 600.0)
    assert not mechanism.touching
    assert mechanism.temperature_c[SHOULDER] < 32


def test_a_thin_wall_stops_the_hand_unless_it_is_lifted_over():
    mechanism = Mechanism(Scene([Wall((0.1, 0.1, -0.2), (0.5, 0.102, 0.05))]))
    go(mechanism, SHOULDER, 1.0)
    assert mechanism.tip_m[1] == pytest.approx(0.1, abs=1e-3)
    go(mechanism, ELBOW, 0.5)
    assert mechanism.position_rad[SHOULDER] == pytest.approx(1.0, abs=0.01)


def test_a_block_is_gripped_carried_and_dropped():
    block = Block(wrist_and_tip([0, 0, 0, 0])[1], rest_z_m=0.0)
    mechanism = Mechanism(Scene(blocks=[block]))
    go(mechanism, HAND, 0.28)
    assert mechanism.held is block
    assert mechanism.load[HAND] == pytest.approx(-0.42)
    go(mechanism, ELBOW, 0.5)
    go(mechanism, SHOULDER, 0.8)
    assert block.position_m == mechanism.tip_m
    go(mechanism, HAND, 0.8)
    assert mechanism.held is None
    assert block.position_m[1] > 0.2
    assert block.position_m[2] == 0


def test_closing_the_arm_stops_it_pressing_on_a_wall():
    rig = simulated_rig(Mechanism(side_walls()))
    with rig.open(True) as arm:
        drive(rig, arm, 0.6, 2.0)
        assert rig.mechanism.load[SHOULDER] > 0.9
    rig.wait(1.0)
    assert abs(rig.mechanism.load[SHOULDER]) < 0.05


def test_a_joint_is_not_driven_before_its_position_is_known():
    with simulated_rig().open(True) as arm:
        assert all(map(math.isnan, arm.move([0.5] * 5).goal_rad))


def test_a_sagging_joint_does_not_creep_past_its_limit():
    rig = simulated_rig()
    with rig.open(True) as arm:
        arm.joints = tuple(replace(joint, low_rad=-0.1) for joint in arm.joints)
        for _ in range(100):
            arm.read()
            sent = arm.move([0, -0.5, 0, 0, 0])
            rig.wait(0.05)
        assert sent.goal_rad[ELBOW] == -0.1
