#include "halfulp/Support/Location.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

std::string halfulp::locateMessage(Location location, const Twine &message) {
  std::string text = message.str();
  // The report's notes wrap a location and leave its meaning.
  while (auto noted = dyn_cast<FusedLocWith<DictionaryAttr>>(location)) {
    if (noted.getLocations().empty())
      break;
    location = noted.getLocations().front();
  }
  if (auto named = dyn_cast<NameLoc>(location))
    text += " (in " + named.getName().str() + ")";
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return text;
  return (place.getFilename().getValue() + ":" + Twine(place.getLine()) + ": " +
          text)
      .str();
}
