"""Photos in, checked training data for vision-language models out."""

import gc
import os
import sys

# Set before any library that reports usage is imported.
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# OpenVINO reports usage whenever it can import this module.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")

# Imports and rows make many objects that live on, which by default are searched again and again.
gc.set_threshold(50_000)
