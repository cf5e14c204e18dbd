"""A trained model's loss, for its materialization."""

import base64
import io
import json
from pathlib import Path

from matplotlib.figure import Figure


def loss_curve(model: Path) -> str:
    """As a Markdown image."""
    log = json.loads((model / "log.json").read_bytes())
    figure, file = Figure((7, 3.5), layout="constrained"), io.BytesIO()
    axes = figure.subplots()
    for key, label, style in (("loss", "training", ".-"), ("eval_loss", "validation", "o-")):
        if points := [(one["step"], one[key]) for one in log if key in one]:
            axes.plot(*zip(*points, strict=True), style, label=label)
    axes.set(xlabel="step", ylabel="loss")
    axes.legend()
    figure.savefig(file, format="png", dpi=90)
    return f"![loss](data:image/png;base64,{base64.b64encode(file.getvalue()).decode()})"
