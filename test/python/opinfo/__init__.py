"""PyTorch's own samples of every op that Halfulp claims. docs/testing.md says how to run them."""
