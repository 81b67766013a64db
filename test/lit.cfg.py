# ruff: noqa: F821 (lit defines `config`)
import os
import platform
import shlex

import lit.formats

config.name = "Halfulp"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "python", "unit"]
config.test_source_root = os.path.join(config.halfulp_source, "test")
config.test_exec_root = os.path.join(config.halfulp_build, "test")

tools = [os.path.join(config.halfulp_build, "bin"), config.llvm_tools]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.environment |= {name: os.environ[name] for name in ("ASAN_OPTIONS", "OMP_WAIT_POLICY") if name in os.environ}
config.environment["HALFULP_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.substitutions.append(("%{root}", config.halfulp_source))
config.substitutions.append(("%{llvm_libraries}", config.llvm_libraries))
config.substitutions.append(("%{mlir_includes}", shlex.join(config.mlir_includes)))
config.substitutions.append(("%{output-root}", config.halfulp_build))
config.substitutions.append(("%{cmake}", config.cmake))
config.available_features.add(platform.machine())
if config.sanitizes:
    config.available_features.add("sanitizers")
