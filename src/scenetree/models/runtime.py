"""Sessions of onnxruntime, on a GPU where one is installed."""

import os
from pathlib import Path

import onnxruntime

# Named one by one, because the default build also lists a provider that runs on Azure's servers.
GPU_PROVIDERS = (
    "CUDAExecutionProvider",
    "ROCMExecutionProvider",
    "MIGraphXExecutionProvider",
    "DmlExecutionProvider",
)


def gpu_providers() -> list[str]:
    """Those that are installed, fastest first."""
    installed = onnxruntime.get_available_providers()
    return [name for name in GPU_PROVIDERS if name in installed]


def session_options() -> onnxruntime.SessionOptions:
    """Options for a network that shares its process with an editor."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Batch workers limit their threads with this variable, which onnxruntime does not read.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Threads that spin between runs take the cores from whatever comes next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def releasing_memory() -> onnxruntime.RunOptions:
    """Options for a large run, whose memory would otherwise be held as long as the kernel lives."""
    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return options


def open_session(
    graph: Path | bytes, options: onnxruntime.SessionOptions | None = None
) -> onnxruntime.InferenceSession:
    """Load a network. Running it releases the GIL, and threads may share it.

    Parameters
    ----------
    graph : Path or bytes
        An ONNX file, or its contents.
    options : onnxruntime.SessionOptions, optional
        By default, `session_options()`.
    """
    onnxruntime.disable_telemetry_events()
    providers = [*gpu_providers(), "CPUExecutionProvider"]
    return onnxruntime.InferenceSession(graph, options or session_options(), providers=providers)
