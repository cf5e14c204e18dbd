"""The parts of `vlm-data benchmark`, one for each feature."""

PARTS = ("spatial", "rationales", "pairs", "scoring", "exports", "commands", "scale")
