name: bikes
policy: policy.md
world:
  database: {sqlite: seed.sql}
  tools: tools.py
  ignore: ["*.updated_at"]
  types: {charges.amount: money}
tasks: tasks/*.yaml
