# Servos that shops sell, with generic brackets and tubes. docs/shorthands.md explains the choices.
#
# Servos alternate with links. Every link fits every servo's `output`, and holds the next servo by its `back` or by its
# `side`. Only the pairings that move an arm differently are listed.
#
# Rows are in the units of data sheets: g, mm, N·m, rpm and arcmin at the output, and g·cm² at the rotor.
format: 1
name: servos
description: Servos from ROBOTIS, Feetech, RobStride, Damiao, CubeMars and MyActuator. Brackets and tubes are estimates.
currency: USD
ignore_collisions: via_joint

templates:
  - &drive
    mass: grams / 1000
    peak_torque: peak
    continuous_torque: hold
    max_speed: speed rpm
    no_load_speed: speed rpm
    gear_ratio: ratio
    backlash: play arcmin
    encoder: "{sensor}"
  - &round {<<: *drive, diameter: across mm, length: deep mm}
  - &box {<<: *drive, box: [wide mm, high mm, deep mm], offset: shift mm}
  - &servo {id: "{model}", part: "{model}", inlet: back, outlet: output, cost: usd}
  - &side {id: "{model}-side", inlet: side}

  # A bracket is rated at the moment that bends its plate to 100 MPa. A tube's clamps are taken to hold as much.
  - &S {force: 300, moment: 4.5}
  - &M {force: 1000, moment: 20}
  - &L {force: 3000, moment: 85}
  - &rated {max_force: force, max_moment: moment}
  - &generic
    source: Generic. Every figure is an estimate, and no shop stands behind the cost.
    estimated: [mass, com, inertia, shapes, cost]
  - &cut {from: 0.05, to: 0.6, step: 0.001}
  # `clamp` and `fitting` are the mass and the cost of what is on each end.
  - &sections
    - {<<: *S, stuff: carbon, across: 16, skin: 1, clamp: 15, fitting: 4, per_metre: 20}
    - {<<: *M, stuff: carbon, across: 25, skin: 1.5, clamp: 40, fitting: 7, per_metre: 40}
    - {<<: *L, stuff: carbon, across: 40, skin: 2, clamp: 120, fitting: 14, per_metre: 80}
    - {<<: *S, stuff: aluminium, across: 16, skin: 1, clamp: 15, fitting: 4, per_metre: 6}
    - {<<: *M, stuff: aluminium, across: 25, skin: 1.5, clamp: 40, fitting: 7, per_metre: 12}
    - {<<: *L, stuff: aluminium, across: 40, skin: 2, clamp: 120, fitting: 14, per_metre: 24}
  - &section
    {length: length, diameter: across mm, wall: skin mm, material: "{stuff}", end_mass: clamp / 1000, end_length: 5 mm}
  - &tube
    <<: *generic
    family: {section: *sections, length: *cut}
    inlet: {<<: *rated, type: output}
    cost: 2 * fitting + per_metre * length
    estimated: [mass, com, inertia, shapes, beams, cost, max_force, max_moment]

modules:
  - <<: *generic
    id: base
    name: Base plate
    inlet: base
    outlet: {type: back, position: [0, 0, 0.006]}
    mass: 0.2
    shapes: {cylinder: [0.0625, 0.006], position: [0, 0, 0.003]}
    cost: 15

  # ROBOTIS. `load` is the axial rating, which is below the radial one.
  - &XL
    <<: *servo
    name: "Dynamixel {number}, 11.1 V"
    part_number: "{number}"
    family:
      row: {model: XL430, number: XL430-W250-T, grams: 57.2, wide: 28.5, high: 46.5, deep: 34, shift: 12,
            hold: 0.28, peak: 1.4, speed: 57, ratio: 258.5, play: 30, sensor: output, usd: 27.50}
    servo: *box
    source: >-
      ROBOTIS e-Manual. The peak is the stall torque. Second-hand: the axis's place, the continuous torque (ROBOTIS's
      estimate, a fifth of stall) and the maker's price of 24 Sep 2026. Not found: backlash, rotor inertia, load rating.
    estimated: [com, inertia, shapes, continuous_torque, backlash, encoder, motor_inertia]
  - {<<: [*side, *XL], servo: {<<: *box, mount: side}}
  - &XM
    <<: *servo
    name: "Dynamixel {number}, 12 V"
    part_number: "{number}"
    family:
      rows:
        - {model: XM430, number: XM430-W350-T, grams: 82, wide: 28.5, high: 46.5, deep: 34, shift: 12,
           hold: 0.82, peak: 4.1, speed: 46, ratio: 353.5, usd: 310.39}
        - {model: XM540, number: XM540-W270-T, grams: 165, wide: 33.5, high: 58.5, deep: 44, shift: 12.5,
           hold: 2.12, peak: 10.6, speed: 30, ratio: 272.5, usd: 482.89}
        - {model: XH540, number: XH540-W270-T, grams: 165, wide: 33.5, high: 58.5, deep: 44, shift: 12.5,
           hold: 1.98, peak: 9.9, speed: 39, ratio: 272.5, usd: 620.89}
      all: {play: 15, sensor: output, load: 20}
    servo: *box
    outlet: {type: output, max_force: load}
    source: >-
      ROBOTIS e-Manual. The peak is the stall torque. Second-hand: the axis's place in the 430 case, the continuous torque
      (ROBOTIS's estimate, a fifth of stall) and the maker's price of 24 Sep 2026. Not found: the axis's place in the
      540 case, rotor inertia, moment rating.
    estimated: [com, inertia, shapes, continuous_torque, encoder, motor_inertia]
  - {<<: [*side, *XM], servo: {<<: *box, mount: side}}
  - &PH
    <<: *servo
    name: "Dynamixel {number}, 24 V"
    part_number: "{number}"
    family:
      rows:
        - {model: PH42-020, number: PH42-020-S300-R, grams: 340, wide: 42, high: 42, deep: 84,
           hold: 5.1, peak: 5.1, speed: 32.7, ratio: 303.75, load: 100, usd: 2000}
        - {model: PH54-100, number: PH54-100-S500-R, grams: 740, wide: 54, high: 54, deep: 108,
           hold: 25.3, peak: 25.3, speed: 33.3, ratio: 501.923, load: 130, usd: 3500}
        - {model: PH54-200, number: PH54-200-S500-R, grams: 855, wide: 54, high: 54, deep: 126,
           hold: 44.7, peak: 44.7, speed: 33.1, ratio: 501.923, load: 130, usd: 4000}
      all: {shift: 0, play: 6, sensor: motor}
    servo: *box
    outlet: {type: output, max_force: load}
    source: >-
      ROBOTIS e-Manual, which calculates the continuous torque from the bare motor. Not found: price (the cost is a high
      guess), peak torque (the continuous one stands in), the axis's place (taken along the longest edge), rotor inertia,
      moment rating.
    estimated: [com, inertia, shapes, cost, peak_torque, encoder, motor_inertia]
  - {<<: [*side, *PH], servo: {<<: *box, mount: side}}

  # Feetech. Reports differ on where the encoder is, so it is taken to be on the motor.
  - &STS
    <<: *servo
    name: "Feetech {model}, 12 V"
    part_number: "{model}"
    family:
      row: {model: STS3215-C018, hold: 0.98, peak: 2.94, usd: 15.99}
      case: &STS-case {grams: 55, wide: 24.7, high: 45.2, deep: 35, shift: 10.25, speed: 45, ratio: 345, play: 30,
                       sensor: motor}
    servo: &feetech {<<: *box, motor_inertia: 0.0284 / (ratio * ratio)}
    source: >-
      Second-hand: feetechrc.com/525603 and its data sheet, and a reseller's price of 24 Sep 2026. The peak is the stall
      torque. The inertia is Rhoban/bam's fit for the 7.4 V model. Not found: the axis's place, standstill rating, load
      rating.
    estimated: [com, inertia, shapes, encoder, motor_inertia]
  - {<<: [*side, *STS], servo: {<<: *feetech, mount: side}}
  - &STS-low
    <<: *STS
    name: "Feetech {model}, 7.4 V, at 6 V"
    family:
      row: {model: STS3215-C001, hold: 0.54, peak: 1.62, usd: 13.89}
      case: *STS-case
    source: >-
      Second-hand: TheRobotStudio/SO-ARM100 gives the stall torque, which is the peak here, and the price of Feb 2026. The
      inertia is Rhoban/bam's fit. The rest is taken from the STS3215-C018, with its third of stall as continuous torque.
    estimated: [mass, com, inertia, shapes, continuous_torque, max_speed, no_load_speed, gear_ratio, backlash, encoder,
                motor_inertia]
  - {<<: [*side, *STS-low], servo: {<<: *feetech, mount: side}}

  # RobStride. All but the RS01 have two encoders, but no source says that the second measures the output.
  - &RS
    <<: *servo
    name: "RobStride {model}, {volts} V"
    part_number: "{model}"
    family:
      rows:
        - {model: RS05, grams: 191, across: 46, deep: 44, volts: 48, hold: 1.2, peak: 5.5, speed: 480, ratio: 7.75, usd: 110}
        - {model: RS00, grams: 310, across: 57, deep: 51, volts: 48, hold: 3.6, peak: 14, speed: 315, ratio: 10, usd: 125}
        - {model: RS01, grams: 380, across: 78.5, deep: 40.5, volts: 36, hold: 6, peak: 17, speed: 315, ratio: 7.75, usd: 130}
        - {model: RS02, grams: 380, across: 78.5, deep: 45.5, volts: 48, hold: 6, peak: 17, speed: 410, ratio: 7.75, usd: 145}
        - {model: RS06, grams: 621, across: 88, deep: 50.5, volts: 48, hold: 8, peak: 36, speed: 480, ratio: 9, usd: 210}
        - {model: RS03, grams: 880, across: 106, deep: 56.6, volts: 48, hold: 13, peak: 60, speed: 200, ratio: 9, usd: 225}
        - {model: RS04, grams: 1420, across: 120, deep: 56, volts: 48, hold: 28.5, peak: 120, speed: 200, ratio: 9, usd: 255}
      all: {play: 15, sensor: motor}
    servo: *round
    source: >-
      RobStride/Product_Information, manuals of Apr 2026. The continuous torque is the standstill rating. Second-hand: the
      sizes of the RS03 and RS04, and the maker's price of 24 Sep 2026. Not found: backlash, range, rotor inertia, load
      rating.
    estimated: [com, inertia, shapes, range, backlash, encoder, motor_inertia]
  - {<<: [*side, *RS], servo: {<<: *round, mount: side}}

  # Damiao. Later revisions are stronger, and shops often omit the revision.
  - &DM
    <<: *servo
    name: "Damiao {number}, 24 V"
    part_number: "{number}"
    family:
      rows:
        - {model: DM-J4310, number: DM-J4310-2EC V1.1, grams: 300, across: 56, deep: 46,
           hold: 3, peak: 7, speed: 200, ratio: 10, usd: 125}
        - {model: DM-J4340, number: DM-J4340-2EC, grams: 362, across: 57, deep: 53.3,
           hold: 9, peak: 27, speed: 52, ratio: 40, usd: 155}
        - {model: DM-J8009, number: DM-J8009-2EC, grams: 896, across: 98, deep: 61.7,
           hold: 20, peak: 40, speed: 160, ratio: 9, usd: 470}
      all: {play: 15, sensor: output}
    servo: *round
    source: >-
      Damiao's manuals in enactic/openarm. Second-hand: a reseller's price of 24 Sep 2026. Not found: standstill rating
      (the rated torque stands in), backlash, range, rotor inertia, load rating.
    estimated: [com, inertia, shapes, range, backlash, motor_inertia]
  - {<<: [*side, *DM], servo: {<<: *round, mount: side}}
  - &DM-P
    <<: *DM
    name: "Damiao {model}, with a crossed-roller output, 24 V"
    part_number: "{model}"
    family:
      rows:
        - {model: DM-J4340P, grams: 381, across: 57, deep: 56.5, hold: 9, peak: 27, speed: 52, ratio: 40, usd: 175}
        - {model: DM-J8009P, grams: 963, across: 98, deep: 61.7, hold: 20, peak: 40, speed: 160, ratio: 9, usd: 395}
      all: {play: 15, sensor: output}
    source: >-
      Second-hand: the mass, the size of the J4340P, and a reseller's price of 24 Sep 2026. The rest is from Damiao's
      manual of the model without P, in enactic/openarm. Not found: standstill rating (the rated torque stands in),
      backlash, range, rotor inertia, load rating.
  - {<<: [*side, *DM-P], servo: {<<: *round, mount: side}}

  # CubeMars. Its "inner ring encoder" is taken to be on the motor.
  - &AK60
    <<: *servo
    name: "CubeMars {number}, {volts} V"
    part_number: "{number}"
    family:
      row: {model: AK60-6, number: AK60-6 V3.0, grams: 380, across: 79, deep: 43, volts: 24,
            hold: 3, peak: 9, speed: 320, ratio: 6, play: 15, sensor: motor, usd: 298.90}
    servo: *round
    source: >-
      Second-hand: cubemars.com, with the maker's price of 24 Sep 2026, driver included. Not found: standstill rating (the
      rated torque stands in), backlash, range, rotor inertia, load rating.
    estimated: [com, inertia, shapes, range, backlash, encoder, motor_inertia]
  - {<<: [*side, *AK60], servo: {<<: *round, mount: side}}
  - &AK
    <<: *AK60
    family:
      rows:
        - {model: AK70-10, number: AK70-10, grams: 621, across: 89, deep: 50.25, volts: 24,
           hold: 8.3, peak: 24.8, speed: 240, ratio: 10, play: 12, rotor: 753.5, usd: 498.90}
        - {model: AK80-9, number: AK80-9 V3.0, grams: 490, across: 98, deep: 38.5, volts: 48,
           hold: 9, peak: 22, speed: 570, ratio: 9, play: 15, rotor: 1118, usd: 579.90}
        - {model: AK80-64, number: AK80-64, grams: 850, across: 98, deep: 61.9, volts: 24,
           hold: 48, peak: 120, speed: 37, ratio: 64, play: 10.8, rotor: 564.5, usd: 989.90}
      sensor: motor
    servo: &with-rotor {<<: *round, motor_inertia: rotor * 1e-7}
    source: >-
      Second-hand: cubemars.com, with the maker's price of 24 Sep 2026, driver included. Not found: standstill rating (the
      rated torque stands in), range, load rating.
    estimated: [com, inertia, shapes, range, encoder]
  - {<<: [*side, *AK], servo: {<<: *with-rotor, mount: side}}

  # MyActuator. `load` is the lowest of the radial and axial ratings.
  - &X6
    <<: *servo
    name: "MyActuator {model}, {volts} V"
    part_number: "{model}"
    family:
      row: {model: RMD-X6-60, grams: 820, across: 80, deep: 67.5, volts: 48,
            hold: 20, peak: 60, speed: 176, ratio: 19.612, play: 15, sensor: output, usd: 490}
    servo: *round
    source: >-
      Second-hand: the maker's pages, and a reseller's price of 24 Sep 2026. Not found: standstill rating (the rated torque
      stands in), range, rotor inertia, load rating.
    estimated: [com, inertia, shapes, range, motor_inertia]
  - {<<: [*side, *X6], servo: {<<: *round, mount: side}}
  - &RMD
    <<: *X6
    family:
      rows:
        - {model: RMD-X4-36, grams: 360, across: 55, deep: 61, volts: 24,
           hold: 10.5, peak: 34, speed: 111, ratio: 36, rotor: 300, load: 1300, usd: 400}
        - {model: RMD-X8-120, grams: 1400, across: 96, deep: 76, volts: 48,
           hold: 43, peak: 120, speed: 158, ratio: 19.61, rotor: 1500, load: 1000, usd: 645}
      all: {play: 15, sensor: output}
    servo: *with-rotor
    outlet: {type: output, max_force: load}
    source: >-
      Second-hand: the maker's pages, and a reseller's price of 24 Sep 2026. The load rating and the inertia, which is taken
      as the rotor's, are from wiki.seeedstudio.com. Not found: standstill rating (the rated torque stands in), range,
      moment rating.
  - {<<: [*side, *RMD], servo: {<<: *with-rotor, mount: side}}

  # `up` lifts a housing of twice that diameter clear of the one before.
  - <<: *generic
    id: "bracket-{size}"
    name: "Aluminium angle bracket, {wide} × {thick} mm"
    family:
      sizes:
        - {<<: *S, size: S, wide: 30, thick: 3, out: 15, up: 30, usd: 5}
        - {<<: *M, size: M, wide: 50, thick: 5, out: 25, up: 45, usd: 12}
        - {<<: *L, size: L, wide: 80, thick: 8, out: 40, up: 62, usd: 30}
    bracket: {out: out mm, up: up mm, width: wide mm, thickness: thick mm}
    inlet: {<<: *rated, type: output}
    outlet: {<<: *rated, type: back}
    cost: usd
    estimated: [mass, com, inertia, shapes, cost, max_force, max_moment]

  # Along the axis of the servo before it.
  - <<: *tube
    id: "{stuff}-{across}-{length:mm}"
    name: "Tube of {stuff}, {across} × {skin} mm, with two end clamps"
    tube: *section
    outlet: {<<: *rated, type: side}
  # Across that axis. The next axis is parallel to it, at 90° skew, and at 180° parallel and turned back.
  - <<: *tube
    id: "{stuff}-boom-{across}-{length:mm}"
    name: "Tube of {stuff}, {across} × {skin} mm, with a side clamp and an end clamp"
    tube: {<<: *section, mount: side}
    outlet: {<<: *rated, type: side, angles: [0, 90 deg, 180 deg]}
  # Across that axis too, and the next servo rolls about the tube.
  - <<: *tube
    id: "{stuff}-roll-{across}-{length:mm}"
    name: "Tube of {stuff}, {across} × {skin} mm, with a side clamp and an end flange"
    tube: {<<: *section, mount: side}
    outlet: {<<: *rated, type: back}

  - <<: *generic
    id: flange
    name: Tool flange
    inlet: output
    tcp: {position: [0, 0, 0.005]}
    mass: 0.015
    shapes: {cylinder: [0.018, 0.004], position: [0, 0, 0.002]}
    cost: 5
  - <<: *generic
    id: gripper
    name: Parallel gripper, with its own small servo
    inlet: output
    tcp: {position: [0, 0, 0.09]}
    mass: 0.2
    # Up to the roots of the fingers, which close on things.
    shapes: {box: [0.07, 0.04, 0.055], position: [0, 0, 0.0275]}
    cost: 50
