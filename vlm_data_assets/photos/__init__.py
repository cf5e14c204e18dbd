"""Finding, decoding and planning photos, and what the user knows about them."""
