"""What compiled code works on: one arm, one target, and the postures in the lanes. Units are as in `tables`."""

import numpy as np

from modsearch.kernels.model.goals import PackedGoal, PackedTarget, PackedTolerance
from modsearch.kernels.model.modules import PackedBeam, PackedConnector
from modsearch.kernels.model.record import KernelRecord, f4, f8, field, i8, lanes
from modsearch.kernels.model.shapes import PackedCapsule
from modsearch.kernels.protocol import MAX_BEAMS, MOST_EXACT_PLAYS, SLOTS
from modsearch.kernels.simd.lanes import WIDTH
from modsearch.space.options import MAX_DOF

MAX_TOLERANCES = 16
MAX_CAPSULES = 96
# Any further ones are left to the confirmation.
MAX_CONNECTORS = 256
POOL_SIZE = 256


class Settings(KernelRecord):
    """What a search asks of every posture. Sets of metrics have one bit per `Slot`."""

    needed = field(i8)  # the metrics that the screen must compute
    known = field(i8)  # those that the task defines, which the float64 recheck computes
    detailed = field(i8)  # whether the screen needs `add_details` before it can check a posture
    coverage = field(f8)  # the share of a region that the task requires
    rank = field(i8)  # the slot of the metric to make best, or -1
    when_singular = field(i8)  # the slot of the metric that ranks in its place at a singular pose, or -1
    collisions = field(i8)  # whether they are checked
    skip_adjacent = field(i8)  # whether neighbouring links may overlap
    skip_jointed = field(i8)  # whether the two bodies of a joint may
    gravity = field(f8)  # its strength where rows may hold stand-ins, m/s²; else 0
    standard_frames = field(i8)  # whether arms are put into those; see `standard_frames`
    unchecked = field(i8)  # whether an arm passes as soon as each goal has a posture that may
    solids = field(i8)  # whether close calls between primitives are looked into; see `overlap`
    margin = field(f8)  # the clearance from obstacles, m


class Arm(KernelRecord):
    """One assembly. Link 0 is fixed to the world, and joint j moves link j + 1."""

    n = field(i8)  # the number of joints
    key = field(np.uint64)  # a hash of its kinematics
    scale = field(f8)  # the length that counts as much as 1 rad: a quarter of its reach
    hindrance = field(
        f8
    )  # 1 plus the shares of a turn that joints lack; limits strand a descent, so it needs more steps
    levels = field(i8, MAX_DOF + 1)  # for each link, how many joints before it are real, and not virtual
    slack = field(f8)  # the travel of all virtual joints, as an angle
    prismatic = field(i8, MAX_DOF)  # whether each joint slides
    lower = field(f8, MAX_DOF)  # the start of each joint's range
    upper = field(f8, MAX_DOF)  # its end
    torque = field(f8, MAX_DOF)  # what the task allows each joint
    compliance = field(f8, MAX_DOF)  # one over each joint's stiffness
    mass = field(f8, MAX_DOF + 1)  # of each link
    moment = field(f8, 3 * MAX_DOF + 3)  # each link's mass times its centre of mass, in its frame
    reframing = field(f8, 3 * MAX_DOF + 3)  # each link's standard frame: the cosine and sine of a turn, and a shift
    shells = field(i8)  # one bit for each Held whose shells are made
    wrists = field(f8, 9)  # for each Held, the point of the tool that its shells hold
    beam_count = field(i8)  # -1 until `add_details` has filled in all from here to `steers`
    beams = field(PackedBeam, MAX_BEAMS + MAX_DOF)  # tubes and bearings, each in its link's frame
    connector_count = field(i8)  # how many connectors are rated
    connectors = field(PackedConnector, MAX_CONNECTORS)  # each in its link's frame
    unseen_compliance = field(f8, MAX_DOF)  # each joint's, as in PackedSegment
    play = field(f8, MAX_DOF)  # likewise
    speed = field(f8, MAX_DOF)  # likewise
    rotor = field(f8, MAX_DOF)  # likewise
    moments = field(f8, MAX_DOF + 1, 4, 4)  # each link's ∫ (x, 1)(x, 1)ᵀ dm, in its frame, if the segments have theirs
    part_pose = field(f8, 12)  # a segment's pose in its link, while those are added up
    size = field(f8)  # as in the reference's `Freedom`, if a metric of mobility is asked for
    directions = field(i8)  # likewise
    steers = field(i8)  # likewise
    capsule_count = field(i8)  # -1 before `add_shapes`; may exceed MAX_CAPSULES, and then the screen clears no posture
    capsules = field(PackedCapsule, MAX_CAPSULES)  # each in its link's frame; the payload's follow the arm's
    carried_count = field(i8)  # how many the present goal's payload has
    touches = field(i8)  # as that goal's


class Aim(KernelRecord):
    """What the arm is aiming at."""

    settings: Settings = field(Settings)  # the same for the whole search
    goal: PackedGoal = field(PackedGoal)  # the present goal
    target: PackedTarget = field(PackedTarget)  # one of its targets
    tolerance_count = field(i8)  # how many tolerances that has
    tolerances = field(PackedTolerance, MAX_TOLERANCES)  # and what they are


class State(KernelRecord):
    """One posture per lane, and all that is worked out from it. Frames are those of the links, then the tool's."""

    q = lanes(MAX_DOF)  # the posture
    proposed = lanes(MAX_DOF)  # where the solver would step next
    found = lanes(MAX_DOF)  # the distinct solutions of this round so far, from lane 0 on
    held = lanes(MAX_DOF)  # the posture to go back to, during a climb or along a path
    x = lanes(MAX_DOF + 2, 3)  # each frame's x axis
    y = lanes(MAX_DOF + 2, 3)  # its y axis
    z = lanes(MAX_DOF + 2, 3)  # its z axis, which is that of the joint before it
    origin = lanes(MAX_DOF + 2, 3)  # its origin
    linear = lanes(MAX_DOF, 3)  # the Jacobian's columns for the tool's velocity; a solver step weights them in place
    angular = lanes(MAX_DOF, 3)  # the same for its angular velocity
    above = lanes(MAX_DOF)  # the torque that each joint can add to what holds the arm and the payload
    below = lanes(MAX_DOF)  # and that it can take away
    working = lanes(MAX_DOF)  # the torque that holds them and exerts the goal's force
    carried_mass = lanes(MAX_DOF + 1)  # of each link and all beyond it, payload included
    carried_moment = lanes(MAX_DOF + 1, 3)  # its first moment in the world
    weight = lanes(MAX_TOLERANCES)  # each tolerance's weight in the least squares
    ratio = lanes(MAX_TOLERANCES)  # the squared share of each tolerance that is used
    error = lanes(2, 3)  # the weighted errors of position and orientation
    shells = lanes(9)  # for each Held: points on the first axis, and their outer and inner radii
    shell_scratch = lanes(4)  # the shells of the axis before, while they are made
    cost = lanes(1)  # the weighted squared error
    worst = lanes(1)  # the largest `ratio`; the target is met at 1 or less
    allowance = lanes(1)  # the largest `cost` that a posture inside every tolerance could have
    caution = lanes(1)  # extra damping, for a lane that has stalled
    value = lanes(SLOTS)  # the metrics and the score, by Slot
    torque_margin = lanes(1)  # the least unused share of a torque limit; negative if one is broken
    connector_margin = lanes(1)  # the same for the connectors' ratings
    require_margin = lanes(1)  # and for the limits on metrics
    outer_gap = lanes(1)  # the least gap between outer capsules, m; free if positive
    inner_gap = lanes(1)  # the same for inner ones; a collision if negative
    merit = lanes(1)  # the score if the posture passes, and else its negative margin
    reason = lanes(1)  # a Reason
    before = lanes(MAX_DOF)  # the posture at the last target of a path
    drift = lanes(MAX_DOF)  # the move that is added to each step along it, to dodge
    standing = lanes(2)  # a climb's merit and step, while lanes are replaced
    ends = lanes(4 * MAX_CAPSULES, 3)  # each capsule's `ends`, in the world
    solids = lanes(8, 3)  # the three axes and the centre of each of two solids that are tested
    solid_gap = lanes(1)  # their distance, at most
    plays = lanes(MOST_EXACT_PLAYS, 3)  # how far each joint's backlash moves the tool
    volumes = lanes(4)  # that the linear columns span, in 0 to 3 dimensions
    basis = lanes(6 * MAX_DOF + 18)  # the Jacobian's rows, made orthonormal
    rates = lanes(MAX_DOF)  # the joints' accelerations for one of the tool
    demand = lanes(MAX_DOF)  # their squared torques, summed over three such
    compute_mobility = field(i8)  # the address of that function for this precision, or 0
    place = field(None, 12 * MAX_DOF + 12)  # the pose of each joint, then of the tool, in the link before it
    solid_sizes = field(None, 8)  # for each of the two `solids`, three half edges and its SolidKind
    limits = field(None, 4 * MAX_DOF)  # per joint: lower, upper, and the middle and width of the random starts


class Pool(KernelRecord):
    """The postures found so far for one goal."""

    count = field(i8)  # how many
    q = field(f4, POOL_SIZE * MAX_DOF)  # MAX_DOF numbers each
    merit = field(f4, POOL_SIZE)  # as State.merit
    reason = field(i8, POOL_SIZE)  # as State.reason


class Work(KernelRecord):
    """All that one thread changes."""

    fast: State = field(State.layout_for(f4, WIDTH))  # searches
    exact: State = field(State.layout_for(f8, 1))  # rechecks
    arm: Arm = field(Arm)  # the present arm
    aim: Aim = field(Aim)  # its present target
    pool: Pool = field(Pool)  # its postures for that goal
    values = field(f8, SLOTS)  # the worst of each slot over the targets of the last recheck
    worst_at = field(i8, SLOTS)  # and the target at which it is, counted from the goal's first
    start_only = field(i8)  # whether a recheck stops at a path's first target
    survey_arm = field(i8)  # the address of that function, or 0
    written = field(i8)  # how many numbers have been put in Tables.ring
