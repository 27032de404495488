"""The STS control table, from Feetech's SDK (github.com/ftservo/FTServo_Python) and LeRobot's tables."""

from hardware.servos.registers import RAD_PER_COUNT, Mode, Register, Table

STS = Table(
    models={777: "STS3215"},
    model=Register(3, 2),
    low_limit=Register(9, 2),
    high_limit=Register(11, 2),
    temperature_limit=Register(13),
    torque=Register(40),
    goal=Register(42, 2, sign_bit=15),
    speed=Register(46, 2, sign_bit=15),
    position=Register(56, 2, sign_bit=15),
    velocity=Register(58, 2, sign_bit=15),
    load=Register(60, 2, sign_bit=10),
    temperature=Register(63),
    rad_s_per_count=RAD_PER_COUNT,
    # The load is the motor's duty. A bench report (LeRobot pull request 4547) has bit 10 driving the position up.
    full_load=-1000,
    modes=(Mode(Register(33), 0xFF, (0,), "set its mode to position control"),),
)
