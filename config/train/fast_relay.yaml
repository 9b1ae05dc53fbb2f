# For formation, line and your own tasks. Imitation teaches the steering and the reading of
# values. Evolution then tunes the assignment and the detour on the benchmark's own score.
n: [3, 4, 5, 6, 8, 10]
evaluate_every: 50
evaluation_episodes: 200
worlds:
  - {weight: 3, starts: [uniform, uniform, clustered]}
  - {weight: 2, radius: [0.5, 0.7, 1], dropout: [0, 0.5]}
  - {weight: 1, loss: [0, 0.3], delay: [0, 1, 2], sensing_noise: [0, 0.01], actuation_noise: [0, 0.1]}
imitation:
  steps: 500000
  share: 0.5
  learning_rate: 5.0e-3
  worlds: 4
  robots: 512
  minibatches: 20
  epochs: 2
evolution:
  steps: 2500000
  share: 0.5
  learning_rate: 0.02
  worlds: 16
  robots: 240
  noise: 0.08
  failure_cost: 50
