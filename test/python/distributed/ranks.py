"""Runs the cases on two ranks: `ranks.py FOLDER [PART OF A NAME]`. The first failure ends both."""

import datetime
import os
import sys
import warnings
from pathlib import Path

import data_parallel_cases
import delayed_cases
import torch
from torch import distributed


def run(rank, folder, wanted):
    torch.set_num_threads(1)
    warnings.filterwarnings("error", ".*Halfulp")
    patience = datetime.timedelta(minutes=5)
    distributed.init_process_group("gloo", Path(folder, "store").as_uri(), patience, world_size=2, rank=rank)
    for module in (data_parallel_cases, delayed_cases):
        for name, case in list(vars(module).items()):
            if name.startswith("case_") and wanted in name:
                print(f"rank {rank} starts {name}", flush=True)
                torch.compiler.reset()
                case()
    distributed.barrier()
    distributed.destroy_process_group()
    print(f"rank {rank} passed every case", flush=True)


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    # Forked, so that PyTorch is imported once. Nothing has started a thread yet.
    torch.multiprocessing.start_processes(run, (sys.argv[1], "".join(sys.argv[2:])), nprocs=2, start_method="fork")
