# yaml-language-server: $schema=modules.schema.json
# Your modules. These are made up: replace them, then run `modsearch check modules.yaml`.
# Units are SI (m, kg, N·m, rad); an angle may also be written as `90 deg`.
#
# Each module is drawn with its joints at zero. It is bolted on at its inlet, here at its origin, and
# grows along z. The next module starts at its outlet, if the two connectors are of the same type.
format: 1
name: my-modules
currency: EUR
# extends: hebi                      # start from another database, and add to it
ignore_collisions: rigid_via_joint   # the parts on the two sides of a joint may touch

modules:
  - id: base
    inlet: base
    outlet: {type: flange, position: [0, 0, 0.03]}
    mass: 0.8
    # The shapes collide, and give the centre of mass and the inertia. A cylinder is [radius, length].
    shapes: {cylinder: [0.07, 0.03], position: [0, 0, 0.015]}
    cost: 100

  # A family is one entry for several modules. Its names may stand in ids and in formulas.
  - id: "turn-{size}"
    family:
      model:
        - {size: small, kg: 0.5, torque: 10, steady: 6, spring: 3000, price: 600}
        - {size: large, kg: 1.1, torque: 35, steady: 20, spring: 10000, price: 1100}
    inlet: flange
    outlet: {position: [0, 0, 0.08], max_moment: 4 * torque}   # N·m that its bearing can carry
    mass: 0.8 * kg
    shapes: {cylinder: [0.04, 0.06], position: [0, 0, 0.03]}
    joints:
      - position: [0, 0, 0.06]
        axis: [0, 0, 1]
        range: [-180 deg, 180 deg]
        peak_torque: torque          # N·m
        continuous_torque: steady
        max_speed: 180 deg           # per second
        stiffness: spring            # N·m/rad
        mass: 0.2 * kg               # what the joint moves
        shapes: {cylinder: [0.03, 0.02], position: [0, 0, 0.07]}
    cost: price

  - id: "bend-{size}"
    family:
      model:
        - {size: small, kg: 0.6, torque: 10, steady: 6, spring: 3000, price: 650}
        - {size: large, kg: 1.3, torque: 35, steady: 20, spring: 10000, price: 1200}
    inlet: flange
    outlet: {position: [0, 0, 0.12], max_moment: 4 * torque}
    mass: 0.8 * kg
    shapes: {box: [0.06, 0.08, 0.08], position: [0, 0, 0.04]}
    joints:
      - position: [0, 0, 0.06]
        axis: [0, 1, 0]
        range: [-120 deg, 120 deg]
        peak_torque: torque
        continuous_torque: steady
        max_speed: 180 deg
        stiffness: spring
        mass: 0.2 * kg
        shapes: {box: [0.04, 0.05, 0.06], position: [0, 0, 0.09]}
    cost: price

  - id: "tube-{length:mm}"
    family: {length: [0.1, 0.2, 0.3]}
    inlet: flange
    outlet: {position: [0, 0, length]}
    mass: 0.1 + 0.6 * length
    shapes: {cylinder: [0.02, length], position: [0, 0, length / 2]}
    beams: {diameter: 0.04, wall: 0.002, material: aluminium}   # without this it is rigid
    cost: 40 + 100 * length
    cut_length: length               # for the list to order from, like `part_number`

  # A servo, a bracket or a tube can also be given by its data sheet, and its frames and shapes follow:
  # - id: my-servo
  #   servo: {diameter: 57 mm, length: 51 mm, mass: 0.31, peak_torque: 14, continuous_torque: 3.6, mount: side}
  #   outlet: {angles: [0, 90 deg]}   # at which the next module can be bolted on

  # An end effector has a tool frame, `tcp`, in place of an outlet.
  - id: gripper
    inlet: flange
    tcp: {position: [0, 0, 0.1]}
    mass: 0.3
    shapes: {box: [0.04, 0.07, 0.08], position: [0, 0, 0.04]}
    cost: 400
