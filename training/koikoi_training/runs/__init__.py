"""The loop around a trainer, and the folder that it keeps."""
