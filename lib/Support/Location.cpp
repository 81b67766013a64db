#include "halfulp/Support/Location.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

std::string halfulp::locateMessage(Location location, const Twine &message) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return message.str();
  return (place.getFilename().getValue() + ":" + Twine(place.getLine()) + ": " +
          message)
      .str();
}
