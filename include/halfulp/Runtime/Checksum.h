// The checksum by which the runtime refuses a damaged library.

#ifndef HALFULP_RUNTIME_CHECKSUM_H
#define HALFULP_RUNTIME_CHECKSUM_H

#include "halfulp/Runtime/Error.h"

namespace halfulp::runtime {

/// Writes it into the signature of a library that has just been linked.
[[nodiscard]] MaybeError storeChecksum(std::string &library);

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_CHECKSUM_H
