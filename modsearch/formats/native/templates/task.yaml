# yaml-language-server: $schema=task.schema.json
# A job for an arm. Rank the arms that can do it with `modsearch search task.yaml`.
# Units are SI (m, kg, N, rad); an angle may also be written as `90 deg`.
format: 1
name: pick and place
modules: modules.yaml         # or a built-in database: hebi, cobot

# Which arms to consider. `modsearch count task.yaml` says how many there are.
space:
  min_dof: 3
  max_dof: 5
  max_links_between_joints: 1
  # stock: {bend-large: 1}    # pieces owned; other modules may repeat freely

base: {position: [0, 0, 0], rpy: [0, 0, 0]}
payload:                      # what the tool carries, in its own frame
  mass: 0.5
  shapes: {box: [0.05, 0.05, 0.04]}
torque: {hold: continuous, move: peak}   # the joints must hold still for hours without overheating
tolerance: {position: 0.002, orientation: 1 deg}   # how far the tool may be from a goal
uncertainty: {position: 0.01}                      # how far a goal may be from where it is stated

# `axis` is where the tool's z points, with any roll. Give `rpy` in its place for a full
# orientation, or neither for any.
goals:
  - name: pick
    position: [0.4, -0.2, 0.04]
    region: {box: [0.1, 0.15, 0.04]}   # the part may lie anywhere in this
    axis: [0, 0, -1]
    approach: 0.03            # a straight stroke along the tool's z, in and out
    touches: [table]          # the part rests on it
  - name: place
    position: [0.3, 0.35, 0.18]
    axis: [0, 0, -1]
    approach: 0.03
    force: [0, 0, -15]        # N that the tool exerts, in world axes
    touches: [fixture]

# A box has full edge lengths, and its position is its centre. There are also cylinder, sphere and mesh.
obstacles:
  - {name: table, box: [1.6, 1.6, 0.04], position: [0, 0, -0.02]}
  - {name: fixture, box: [0.15, 0.15, 0.16], position: [0.3, 0.35, 0.08]}

# motion: true                # also plan a timed motion, which gives cycle_time and energy
# require: {force: {min: 10}, cost: {max: 5000}}
rank_by: [mass, cost]         # or force, stiffness, cycle_time, …; later entries break ties
distinct: layout              # the best arm of each layout, and not one design with every choice of drives
# time_limit: 60              # s, after which the best so far are listed
