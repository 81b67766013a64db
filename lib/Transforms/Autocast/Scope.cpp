#include "Autocast/Scope.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// A policy can speak of the forward ops whose types follow their operands'.
static bool isEditable(OperationName name) {
  return name.hasInterface<TypeRuleOpInterface>() &&
         !name.hasInterface<BackwardOpInterface>();
}

static LogicalResult reportUnknownOp(AutocastOp region, StringRef name) {
  SmallVector<StringRef> known;
  for (OperationName op : region.getContext()->getRegisteredOperations())
    if (isEditable(op))
      known.push_back(isa<TrainDialect>(op.getDialect()) ? op.stripDialect()
                                                         : op.getStringRef());
  llvm::sort(known);
  if (StringRef forward = name;
      forward.consume_back("_backward") && llvm::is_contained(known, forward))
    return region.emitOpError("edits '")
           << name << "', which has the class of '" << forward
           << "'; edit that";
  return region.emitOpError("edits the unknown op '")
         << name << "'; the ops are " << llvm::join(known, ", ");
}

static std::optional<AutocastClass> parseClass(Attribute attribute) {
  auto name = dyn_cast<StringAttr>(attribute);
  return llvm::StringSwitch<std::optional<AutocastClass>>(name ? name.getValue()
                                                               : "")
      .Case("low", AutocastClass::Low)
      .Case("f32", AutocastClass::F32)
      .Case("promote", AutocastClass::Promote)
      .Case("follow", AutocastClass::Follow)
      .Default(std::nullopt);
}

FailureOr<Scope> Scope::read(AutocastOp region) {
  bool onCpu = TargetAttr::lookup(region).getChip() == Chip::Cpu;
  Scope scope;
  scope.dtype = region.getDtype().value_or(Type());
  scope.policy =
      region.getPolicy().value_or(onCpu ? Policy::Cpu : Policy::Cuda);
  scope.recastsOutputs = region.getRecastOutputs();
  scope.recipe = region.getRecipeAttr();
  if (scope.recipe && !scope.dtype)
    return region.emitOpError(
        "has a recipe, but turns autocast off; give it a type");
  for (AutocastOp outer = region; outer && scope.dtype && !scope.recipe;
       outer = outer->getParentOfType<AutocastOp>())
    scope.recipe = outer.getRecipeAttr();
  if (!region.getEdits())
    return scope;
  for (NamedAttribute edit : region.getEditsAttr()) {
    StringRef name = edit.getName();
    // Another dialect's op goes by its whole name.
    std::string prefix = TrainDialect::getDialectNamespace().str() + ".";
    bool isForeign = name.contains('.') && !name.starts_with(prefix);
    auto op = RegisteredOperationName::lookup(
        (isForeign ? "" : prefix) + name.str(), region.getContext());
    if (!op || !isEditable(*op))
      return reportUnknownOp(region, name);
    std::optional<AutocastClass> parsed = parseClass(edit.getValue());
    if (!parsed)
      return region.emitOpError("gives '")
             << name << "' the unknown class " << edit.getValue()
             << R"(; the classes are "low", "f32", "promote" and "follow")";
    scope.edits[*op] = *parsed;
  }
  return scope;
}

AutocastClass Scope::classify(Operation *op) const {
  OperationName name = op->getName();
  if (StringRef forward = name.getStringRef();
      isa<BackwardOpInterface>(op) && forward.consume_back("_backward"))
    name = OperationName(forward, op->getContext());
  if (auto edit = edits.find(name); edit != edits.end())
    return edit->second;
  auto *known = name.getInterface<AutocastOpInterface>();
  if (!known)
    return AutocastClass::Follow;
  AutocastClasses classes = known->getAutocastClasses();
  return policy == Policy::Cpu ? classes.cpu : classes.cuda;
}
