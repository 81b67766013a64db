// Locations in messages that are shown after the IR is gone.

#ifndef HALFULP_SUPPORT_LOCATION_H
#define HALFULP_SUPPORT_LOCATION_H

#include "mlir/IR/Location.h"

#include <string>

namespace halfulp {

/// `message` behind the `file:line: ` of `location`, if it has one. The name of
/// a named location follows it.
std::string locateMessage(mlir::Location location, const llvm::Twine &message);

} // namespace halfulp

#endif // HALFULP_SUPPORT_LOCATION_H
