// The copy path for strided and misaligned arguments.

#ifndef HALFULP_LIB_RUNTIME_COPY_H
#define HALFULP_LIB_RUNTIME_COPY_H

#include "Threads.h"
#include "halfulp-c/Runtime.h"

namespace halfulp::runtime {

/// Whether a kernel can read `tensor` in place: it is dense, row-major and
/// aligned to its element.
bool isDenseAndAligned(const HalfulpTensor &tensor);

/// Writes the elements of `source` to `destination` in row-major order.
void copyToDense(const HalfulpTensor &source, char *destination, Team &team);

} // namespace halfulp::runtime

#endif // HALFULP_LIB_RUNTIME_COPY_H
