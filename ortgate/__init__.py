"""A slot gate and ABI checker for ONNX Runtime bindings."""

__version__ = "0.1.0"
