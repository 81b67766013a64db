// How one warp hands stages of shared memory to the others.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_RING_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_RING_H

#include "../Device.h"

namespace halfulp::nvvm::hopper {

/// Barriers in shared memory, which count arrivals and the bytes of copies. A
/// wait names the *parity* of the phase that it waits for. On a new barrier, a
/// wait for the parity 1 passes at once.
class Mbarriers {
public:
  /// A phase of each ends with so many `arrivals`.
  Mbarriers(Device &device, int64_t count, int64_t arrivals);
  /// Waits until all of the `ranks` blocks of the cluster can use all that were
  /// made.
  static void publish(Device &device, int64_t ranks);

  /// As an i32.
  mlir::Value getAddress(Integer index) const;
  void wait(Integer index, Integer parity) const;
  /// Arrives once for the warp, in each of `ranks` blocks, if `condition` holds
  /// or is null. That orders the lanes' own accesses only after a barrier of
  /// the warp.
  void arrive(Integer index, int64_t ranks = 1,
              mlir::Value condition = {}) const;
  /// Has this thread arrive, and the phase wait for `bytes` more.
  void announce(Integer index, int64_t bytes) const;

private:
  Device &device;
  mlir::Value first;
};

/// Each stage has a barrier that says it is full, and one that says it may be
/// filled again. In a cluster that must hold for the stage of every block,
/// since a copy may go to all of them.
class Ring {
public:
  /// `readers` warps of each of `ranks` blocks read each stage.
  Ring(Device &device, int64_t stages, int64_t readers, int64_t ranks = 1);

  Integer getStage() const { return device.toInteger(cursor[0]); }
  void advance();
  void skip(Integer steps);

  /// For the warp that fills.
  void awaitEmpty() const;
  /// Has one thread say that copies of `bytes` fill the stage. Gives the
  /// barrier at which they are to end.
  mlir::Value announce(int64_t bytes) const;
  /// Waits for all stages, after which no other block touches this one.
  void drain();

  /// For the warps that read.
  void awaitFull() const;
  void release(Integer stage, mlir::Value condition = {}) const;

  /// A warp's stage, and the parity of its lap, as i32. A loop must carry it.
  Values cursor;

private:
  Device &device;
  int64_t stages, ranks;
  Mbarriers full, empty;
};

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_RING_H
