"""Keeps torch.compile from tracing the backend, as it cannot trace one that is written in C++."""
from __future__ import annotations

import inspect

import torch


def hide_from_compiler(*classes: type) -> None:
    """torch.compiler.disable does the same, but imports the compiler, which takes seconds."""
    frames = getattr(getattr(torch._C, "_dynamo", None), "eval_frame", None)
    if frames is None or not hasattr(frames, "set_code_exec_strategy"):
        return
    skip_with_callees = frames._FrameExecStrategy(frames._FrameAction.SKIP,
                                                  frames._FrameAction.SKIP)
    for each in classes:
        for _, method in inspect.getmembers(each, inspect.isfunction):
            frames.set_code_exec_strategy(method.__code__, skip_with_callees)
            setattr(method, "_torchdynamo_disable", True)  # and do not inline it
