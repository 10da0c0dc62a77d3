# yaml-language-server: $schema=schemas/suite.schema.json
# The same tasks and the same server, on PostgreSQL.
name: shop
policy: policy.md
now: 2026-03-10T09:00:00Z
world:
  database:
    postgres: "${TEST_DATABASE_URL}"  # a role that may create databases
    seed: [schema.postgres.sql, seed.sql]
  server:
    command: ["{python}", server.py]
    env:
      SHOP_DB: "{database}"  # each attempt's own copy
      SHOP_NOW: "{now}"
    preload: true  # import once, fork for each attempt
  ignore: ["*.created_at"]
tasks: tasks/*.yaml
