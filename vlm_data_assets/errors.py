"""The two kinds of trouble: one stops the run, the other costs one photo."""


class RunError(Exception):
    """Stops the run. The message names the cause and is shown without a traceback."""


class Unusable(Exception):
    """Leaves one photo or object out. `reason` is short and counted; `detail` is particular."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
