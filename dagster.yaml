# For `dagster dev` without DAGSTER_HOME. Each store has its own copy, in DIR/dagster.
telemetry:
  enabled: false
nux:
  enabled: false
