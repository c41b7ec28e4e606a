"""Any torch module as an agent, and as an ONNX file that plays without torch."""
