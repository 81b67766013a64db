// Memory for large results on the host. The system would hand out fresh pages
// at each step, and zeroing them takes longer than most kernels.

#ifndef HALFULP_PYTHON_RESULTPOOL_H
#define HALFULP_PYTHON_RESULTPOOL_H

#include "Tensors.h"

namespace halfulp::python {

/// From this size on, `malloc` gives memory back to the system when it is
/// freed.
inline constexpr size_t kLeastPooledBytes = size_t{128} << 10;

/// A dense tensor like `prototype`, or null if there is no memory. When it is
/// released, on any thread, its memory is kept for a later result. The pool
/// never holds more than a quarter above the most that was in use at once,
/// and gives up what later calls do not come back for.
ManagedTensor allocatePooled(const DLTensor &prototype, size_t bytes);

/// Gives all that is kept back to the system.
void emptyPool();

} // namespace halfulp::python

#endif // HALFULP_PYTHON_RESULTPOOL_H
