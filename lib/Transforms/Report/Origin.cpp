#include "Report/Origin.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static constexpr StringLiteral kOrigin = "origin", kOp = "op",
                               kRecomputed = "recomputed", kModule = "module";

/// In the order of `Reason`.
static constexpr StringLiteral kReasonNames[] = {
    "written",      "result",           "gradient",     "autocast_low",
    "autocast_f32", "autocast_promote", "operand_type", "recast_output",
    "accumulator",  "composite",        "quantized",    "dequantized",
    "attention"};

StringRef train::getName(Reason reason) {
  return kReasonNames[llvm::to_underlying(reason)];
}

static Location annotate(Location location, ArrayRef<NamedAttribute> notes) {
  MLIRContext *context = location.getContext();
  return FusedLoc::get(location, DictionaryAttr::get(context, notes), context);
}

/// The latest notes that have `key`, or null.
static DictionaryAttr findNotes(Location location, StringRef key) {
  DictionaryAttr found;
  location->walk([&](Location part) {
    auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(part);
    if (!fused || !fused.getMetadata().contains(key))
      return WalkResult::advance();
    found = fused.getMetadata();
    return WalkResult::interrupt();
  });
  return found;
}

static StringRef getText(DictionaryAttr notes, StringRef key) {
  auto text = notes ? notes.getAs<StringAttr>(key) : StringAttr();
  return text ? text.getValue() : "";
}

Location train::withOrigin(Location location, Origin origin) {
  MLIRContext *context = location.getContext();
  return annotate(location,
                  {{kOrigin, StringAttr::get(context, getName(origin.reason))},
                   {kOp, StringAttr::get(context, origin.op)}});
}

Location train::locateCast(Reason reason, Operation *op) {
  return withOrigin(op->getLoc(), {reason, op->getName().stripDialect()});
}

Origin train::getOrigin(Location location) {
  DictionaryAttr notes = findNotes(location, kOrigin);
  const auto *name = llvm::find(kReasonNames, getText(notes, kOrigin));
  if (name == std::end(kReasonNames))
    return {};
  return {static_cast<Reason>(name - kReasonNames), getText(notes, kOp)};
}

void train::markRecomputed(Operation *op) {
  op->setLoc(
      annotate(op->getLoc(),
               NamedAttribute(kRecomputed, UnitAttr::get(op->getContext()))));
}

bool train::isRecomputed(Operation *op) {
  return static_cast<bool>(findNotes(op->getLoc(), kRecomputed));
}

StringRef train::getModulePath(Location location) {
  return getText(findNotes(location, kModule), kModule);
}
