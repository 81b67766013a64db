// Reductions that are written out, as a small window's is. Vectors then run
// along the results, and not along the few terms of each.

#ifndef HALFULP_LIB_CONVERSION_FEWTERMS_H
#define HALFULP_LIB_CONVERSION_FEWTERMS_H

#include "TensorBuilder.h"

namespace halfulp::conversion {

bool isFew(Extent count);

/// What `ordered.reduce` gives for a few terms, each in a lane of its own.
Scalar combineLanes(ordered::Combiner combiner,
                    llvm::SmallVector<Scalar> lanes);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_FEWTERMS_H
