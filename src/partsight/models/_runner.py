"""One ONNX graph: on a graphics card if ONNX Runtime was installed for one, and else on the CPU."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from contextlib import nullcontext

import cv2
import numpy as np

from partsight.core.arrays import Array

_CPU = "CPUExecutionProvider"
# TF32 would round to 10 bits, and trying every algorithm would be repeated for each size of tile.
_CARDS = {
    "CUDAExecutionProvider": {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"},
    "DmlExecutionProvider": {},
}


def providers(installed: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """In order of preference. PARTSIGHT_CPU_ONLY keeps a card out."""
    cards = [] if os.environ.get("PARTSIGHT_CPU_ONLY") else [card for card in _CARDS.items() if card[0] in installed]
    return [*cards[:1], (_CPU, {})]


class Runner:
    def __init__(self, graph: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        chosen = providers(onnxruntime.get_available_providers())
        options.log_severity_level = 3
        options.intra_op_num_threads = cv2.getNumThreads()  # one setting bounds a worker's threads
        options.enable_mem_pattern = len(chosen) == 1  # DirectML cannot use it
        # Idle threads would otherwise spin on the cores that OpenCV needs next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A graph may name other files to take its weights from. Ours never do, so it is shown none.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        self._session = onnxruntime.InferenceSession(graph, options, providers=chosen)
        # DirectML hangs if two threads run one session at once.
        self._turns = threading.Lock() if chosen[0][0] == "DmlExecutionProvider" else nullcontext()

    def __call__(self, planes: Array) -> Array:
        with self._turns:
            return np.asarray(self._session.run(None, {"planes": np.ascontiguousarray(planes, np.float32)})[0])
