"""DIR on disk: shard files, the plan, and the catalog over them."""
