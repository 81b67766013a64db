"""Halfulp for PyTorch: `torch.compile(model, backend="halfulp")`."""
