# Five- and six-axis arms, some of which fail by reach, some by orientation and some by torque.
format: 1
name: recall
modules: hebi
space:
  slots:
    - [X-base]
    - [X5-4]
    - [X5HeavyRightOutside, X5HeavyLeftInside]
    - [X5-9, X8-9, X8-16]
    - &tubes [X5-tube-175-180, X5-tube-325-0, X5-tube-325-180, X5-tube-475-180]
    - [X5-4, X5-9, X8-9]
    - *tubes
    - [X5-1]
    - [X5LightLeft, X5LightRight]
    - [X5-1]
    - [X5LightRight, null]
    - [X5-1, null]
    - [X5Parallel]
payload: 1.2
goals:
  - {name: board, position: [0.56, 0.12, 0.35], rpy: [0, 90 deg, 0], force: [6, 0, 0]}
  - {name: tray, position: [0.08, -0.3, 0.05], rpy: [180 deg, 0, 20 deg]}
  - {name: chute, position: [-0.25, 0.4, 0.25], rpy: [180 deg, 0, 200 deg], force: [0, 3, -3]}
collisions: false
