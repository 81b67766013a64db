"""FP8 and FP4 recipes: what they are, which weight gets which, and the state of delayed scaling."""
