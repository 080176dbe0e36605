# Elo for every ATP player, and the best twenty against each other on clay.
data:
  use: tennis_data
  path: ../../datasets/tennis
model: {use: elo, surface: surface, k_decay: 0.4, k: 250}
top: 20
conditions: {surface: Clay}
