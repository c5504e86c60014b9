# The cheapest six-axis arm of shop servos and cut tubes that carries 1 kg anywhere over a table top, out to 0.6 m.
format: 1
name: table-top
modules: servos
space:
  slots:
    - [base]
    - ["RS0?", DM-J4310, DM-J4340, DM-J4340P]                        # waist
    - &brackets [bracket-*]
    - &backs [STS3215-C018, "RS0?", DM-J4310, DM-J4340, DM-J4340P]   # shoulder
    - ["*-boom-*@180"]                                               # upper arm
    - [STS3215-C018-side, "RS0?-side", DM-J43*-side]                 # elbow
    - ["*-roll-*"]                                                   # forearm
    - *backs
    - *brackets
    - *backs
    - *brackets
    - *backs
    - [gripper]
payload: {mass: 1, shapes: {box: [0.05, 0.05, 0.05]}}
torque: {hold: continuous}   # a small servo's peak is its stall torque
safety_factor: 1.2
tolerance: {position: 0.01, orientation: 1 deg}
uncertainty: {position: 0.02}   # room to spare, since the cheapest tubes only just reach
require: {position_error: {max: 0.01}}
goals:
  - name: table top
    position: [0.42, 0, 0.15]
    rpy: [180 deg, 0, 0]
    region: {box: [0.28, 0.4, 0.16]}
obstacles:
  - {name: table, box: [1.6, 1.6, 0.04], position: [0.2, 0, -0.02]}
rank_by: cost
time_limit: 30   # a good arm is known in seconds, and the proof takes far longer
