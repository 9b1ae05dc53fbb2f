# PPO from random weights, with the settings of the thesis's section 4.3.
# Add --dropout 0.5 for its communication dropout, and --radius inf for unrestricted links.
n: [3, 5, 6, 10]
curriculum: true
promote_at: 0.85
evaluate_every: 50
evaluation_episodes: 30
ppo:
  steps: 50000000
  learning_rate: 1.0e-4
  decay: false
  teams: 32
  horizon: 128
  epochs: 4
  minibatches: 32
  discount: 0.99
  gae_lambda: 0.95
  clip: 0.2
  entropy_weight: 0.01
  value_weight: 0.5
  max_gradient_norm: 0.5
