# The arm of D. Stanev and K. Moustakas, "Stiffness modulation of redundant musculoskeletal systems",
# J. Biomech. 85 (2019) 101-107, doi:10.1016/j.jbiomech.2019.01.017 (their code is CC-BY 4.0),
# which follows Tahara, Luo and Arimoto, IROS 2006, pp. 1402-1409.
format: 1
name: planar arm
gravity: false
short_range_stiffness: 23.5  # as in the authors' code; their text has 23.4
viscosity: 0.05
limit_torque: 4.98849013257  # 5 (e^5 / 148.42)^50, since their code rounds e^5
limit_sharpness: 50

segments:
  - name: upper_arm
    length: 0.31
    mass: 1.93
    centre_of_mass: 0.165
    inertia: 0.0141
    joints: {name: shoulder, limits: [5 deg, 175 deg], start: 45 deg, reference: 60 deg}
  - name: forearm
    length: 0.27
    mass: 1.32
    centre_of_mass: 0.135
    inertia: 0.0120
    joints: {name: elbow, limits: [5 deg, 180 deg], start: 45 deg, reference: 70 deg}
  - name: hand
    length: 0.15
    mass: 0.35
    centre_of_mass: 0.075
    inertia: 0.0010
    joints: {name: wrist, limits: [5 deg, 100 deg], start: 45 deg, reference: 50 deg}

muscles:
  - {name: shoulder flexor, max_force: 50, path: [[ground, -0.055], [upper_arm, 0.080]]}
  - {name: shoulder extensor, max_force: 50, path: [[ground, 0.055], [upper_arm, 0.110]]}
  - {name: elbow flexor, max_force: 50, path: [[upper_arm, 0.220], [forearm, 0.030]]}
  - {name: elbow extensor, max_force: 50, path: [[upper_arm, 0.240], [forearm, -0.030]]}
  - {name: shoulder-elbow flexor, max_force: 25, path: [[ground, -0.040], [forearm, 0.045]]}
  - {name: shoulder-elbow extensor, max_force: 25, path: [[ground, 0.040], [forearm, -0.045]]}
  - {name: wrist flexor, max_force: 50, path: [[forearm, 0.220], [hand, 0.048]]}
  - {name: wrist extensor, max_force: 50, path: [[forearm, 0.060], [hand, -0.050]]}
  - {name: elbow-wrist flexor, max_force: 25, path: [[upper_arm, 0.260], [hand, 0.030]]}

movement: {gamma: 180 deg, distance: 0.3, duration: 2, kp: 50, kd: 5}
