import gc
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vlm_data_assets.arrays import load_array


def test_threads_that_switch_during_a_collection_read_arrays_whole(tmp_path):
    np.save(path := tmp_path / "array.npy", np.arange(3))

    def read(depth):
        return read(depth - 1) if depth else sum(load_array(path).sum() for _ in range(300))

    usual = gc.get_threshold()
    gc.set_threshold(10, 10**6)
    gc.callbacks.append(lambda *_: time.sleep(1e-4))
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(read, range(4))) == [900] * 4
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*usual)
