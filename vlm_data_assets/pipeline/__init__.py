"""Makes shard files and keeps the catalog in step. It knows nothing of Dagster."""
