"""One ONNX graph on the CPU."""

from __future__ import annotations

import os

import cv2
import numpy as np

from partsight._arrays import Array


class Runner:
    def __init__(self, graph: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = cv2.getNumThreads()  # one setting bounds a worker's threads
        # Idle threads would otherwise spin on the cores that OpenCV needs next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, planes: Array) -> Array:
        return np.asarray(self._session.run(None, {"planes": np.ascontiguousarray(planes, np.float32)})[0])
