"""What an export says of the accuracy of its labels."""

import json

from vlm_data_assets.pipeline.state import State
from vlm_data_assets.reports.audit_scores import TESTS
from vlm_data_assets.reports.figures import AUDIT_RECORD, accuracy_note, label_makers
from vlm_data_assets.store.schemas import Row


def label_accuracy(state: State) -> Row:
    """For a dataset card. An audit counts only if it was of these models."""
    path = state.store.root / AUDIT_RECORD
    audit = json.loads(path.read_bytes()) if path.exists() else {}
    if audit.get("models") != label_makers(state.models):
        return {"note": accuracy_note(state), "scores": {}}
    note = f"Audited on {audit['photos']} photos, with questions.margin at {audit['margin']:g}."
    return {"note": note, "scores": {TESTS[t]: own["all"] for t, own in audit["scores"].items()}}
