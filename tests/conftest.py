import os

# Before any test imports ONNX Runtime, whose makers' builds otherwise report to them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
