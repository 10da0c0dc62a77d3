# yaml-language-server: $schema=schemas/suite.schema.json
name: shop
policy: policy.md
now: 2026-03-10T09:00:00Z
world:
  database: {sqlite: schema.sql, seed: seed.sql}
  server:
    command: ["{python}", server.py]
    env:
      SHOP_DB: "{database}"  # each attempt's own copy
      SHOP_NOW: "{now}"
    preload: true  # import once, fork for each attempt
  ignore: ["*.created_at"]
  types: {orders.total: money, refunds.amount: money}
tasks: tasks/*.yaml
