import numpy as np

from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.models.phrases import remembering


def test_a_later_run_reads_only_the_texts_that_are_new(tmp_path, monkeypatch):
    monkeypatch.setenv("VLM_DATA_CACHE", str(tmp_path))
    asked = []

    def read(texts):
        asked.append(list(texts))
        return np.array([[len(text), ord(text[0])] for text in texts], "f4")

    def vectors(texts, precision="f32"):
        return remembering(read, Checkpoint("model", "1"), precision)(texts).tolist()

    vectors(["cup", "door", "a/../b"])
    longer = ["door", "pallet", "cup", "door", "a/../b"]
    assert vectors(longer) == [[4, 100], [6, 112], [3, 99], [4, 100], [6, 97]]
    assert asked[1:] == [["pallet"]]
    vectors(longer, "bf16")
    assert asked[2:] == [["door", "pallet", "cup", "a/../b"]]
