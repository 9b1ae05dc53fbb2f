# Imitation teaches the steering and the reading of values. Evolution then tunes the
# assignment and the detour on the benchmark's own score.
n: [2, 3, 4, 6, 8, 10]
evaluate_every: 50
evaluation_episodes: 200
worlds:
  - {weight: 6, radius: 2, starts: [uniform, uniform, uniform, clustered]}
  - {weight: 10, n: [8, 10, 10, 12], radius: 1, dropout: [0, 0.5]}
  - {weight: 1, radius: [1.5, 2, 3], dropout: [0.2, 0.5]}
  - {weight: 1, n: [12, 15, 20], arena: [4, 6]}
  - {weight: 0.5, landmarks: [3, 6, 12]}
  - weight: 1.5
    radius: [1, 2]
    starts: [uniform, clustered]
    loss: [0, 0.3]
    delay: [0, 1, 2]
    sensing_noise: [0, 0.02]
    actuation_noise: [0, 0.1]
imitation:
  steps: 500000
  share: 0.5
  learning_rate: 5.0e-3
  worlds: 4
  robots: 512
  minibatches: 20
  epochs: 2
evolution:
  steps: 9500000
  share: 0.5
  learning_rate: 0.02
  worlds: 16
  robots: 320
  noise: 0.08
  failure_cost: 50
