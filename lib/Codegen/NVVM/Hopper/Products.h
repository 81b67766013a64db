// The products of a warpgroup, by `wgmma`.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_PRODUCTS_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_PRODUCTS_H

#include "../WarpTile.h"

namespace halfulp::nvvm::hopper {

/// Products that start together, and run while the warps go on. Each warp's
/// sums are a `WarpTile` of 16 rows, in f32, and take all the columns and terms
/// of the right factor. They must not be touched until `awaitProducts`.
class Products {
public:
  explicit Products(Device &device) : device(device) {}

  /// `lhs` starts at the group's 64 rows. Unless it `continues`, each chain
  /// starts anew.
  void add(WarpTile &sums, const SharedTile &lhs, const SharedTile &rhs,
           bool continues);
  /// Continues the chains, with a left factor of 16-bit elements in registers.
  void add(WarpTile &sums, const WarpTile &lhs, const SharedTile &rhs);
  void start();

private:
  struct Product {
    WarpTile &sums;
    /// If there is none, it has four registers for each 16 terms.
    std::optional<SharedTile> lhs;
    Values registers;
    /// With the terms for columns, as the left one has them.
    SharedTile rhs;
    bool continues;
  };
  void issue(Product &product);

  Device &device;
  llvm::SmallVector<Product, 2> products;
};

/// Waits for all that have been started but the `recent` latest. They have then
/// read their factors, and `sums` may be used.
void awaitProducts(Device &device, int64_t recent,
                   llvm::ArrayRef<WarpTile *> sums = {});

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_PRODUCTS_H
