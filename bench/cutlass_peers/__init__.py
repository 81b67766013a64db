"""CUTLASS's kernels, compiled by nvcc and run on the simulator."""
