# Short enough to train a small model on a CPU.
name: loans
policy: policy.md
limits: {turns: 3, calls: 2}
world:
  database: {sqlite: seed.sql}
  tools: tools.py
tasks: tasks.yaml
