"""Pretrained networks: their graphs, their weights and inference on onnxruntime."""
