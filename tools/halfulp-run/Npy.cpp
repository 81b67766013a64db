// A .npy file is a magic string, a version, the length of the header, the
// header as a Python dictionary, and the elements.

#include "Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace halfulp::tools {

namespace {
/// Reads the Python literals that a header holds. Each method skips blanks, and
/// returns whether it found what it looked for.
struct HeaderParser {
  StringRef text;

  bool consume(StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  }

  bool parseString(StringRef &value) {
    for (StringRef quote : {"'", "\""}) {
      if (consume(quote)) {
        std::tie(value, text) = text.split(quote);
        return true;
      }
    }
    return false;
  }

  bool parseBoolean(bool &value) {
    value = consume("True");
    return value || consume("False");
  }

  /// Items between brackets, perhaps with a comma after the last.
  bool parseList(StringRef open, StringRef close,
                 function_ref<bool()> parseItem) {
    if (!consume(open))
      return false;
    while (!consume(close)) {
      if (!parseItem())
        return false;
      if (!consume(","))
        return consume(close);
    }
    return true;
  }

  bool parseShape(std::vector<int64_t> &sizes) {
    return parseList("(", ")", [&] {
      text = text.ltrim();
      bool failed = text.consumeInteger(10, sizes.emplace_back());
      consume("L"); // Python 2 marked its long integers.
      return !failed;
    });
  }
};
} // namespace

static bool parseHeader(StringRef text, StoredTensor &tensor) {
  HeaderParser parser{text};
  StringRef descriptor;
  bool hasShape = false, hasOrder = false;
  bool parsed = parser.parseList("{", "}", [&] {
    StringRef key;
    if (!parser.parseString(key) || !parser.consume(":"))
      return false;
    if (key == "shape" && !std::exchange(hasShape, true))
      return parser.parseShape(tensor.sizes);
    if (key == "fortran_order" && !std::exchange(hasOrder, true))
      return parser.parseBoolean(tensor.isColumnMajor);
    return key == "descr" && parser.parseString(descriptor);
  });
  tensor.typeName = descriptor;
  tensor.isBigEndian = descriptor.starts_with(">");
  tensor.type =
      findElementType(&ElementTypeNames::npy, descriptor.ltrim("<>|="));
  return parsed && hasShape && hasOrder && !descriptor.empty();
}

Result<StoredTensor> parseNpy(StringRef file) {
  const Error cut = makeFormatError("is cut short in its header");
  if (!file.consume_front(kNpyMagic))
    return makeFormatError("is not a .npy file; write it with numpy.save");
  if (file.size() < 6)
    return cut;
  int version = static_cast<uint8_t>(file[0]);
  if (version < 1 || version > 3)
    return makeFormatError("has the .npy version " + Twine(version) +
                           "; the known ones are 1 to 3");
  size_t length = version == 1 ? support::endian::read16le(file.data() + 2)
                               : support::endian::read32le(file.data() + 2);
  file = file.drop_front(version == 1 ? 4 : 6);
  if (length > file.size())
    return cut;
  StoredTensor tensor;
  if (!parseHeader(file.take_front(length), tensor))
    return makeFormatError("has a header that is damaged, or that describes "
                           "records; save a plain array");
  tensor.bytes = file.drop_front(length);
  return tensor;
}

std::string makeNpyHeader(const runtime::Tensor &tensor) {
  std::string header = "{'descr': '<" +
                       getElementTypeNames(tensor.getElementType()).npy.str() +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : tensor.getSizes())
    header += std::to_string(size) + ", ";
  header += ")}";
  // Version 1 is the one that every reader knows, but it has only 16 bits for
  // the length. The elements start at a multiple of 64 bytes.
  bool isLong = header.size() > UINT16_MAX - 64;
  std::string prefix =
      kNpyMagic.str() +
      (isLong ? std::string("\2\0\0\0\0\0", 6) : std::string("\1\0\0\0", 4));
  header.resize(alignTo(prefix.size() + header.size() + 1, 64) - prefix.size(),
                ' ');
  header.back() = '\n';
  char *length = &prefix[kNpyMagic.size() + 2];
  if (isLong)
    support::endian::write32le(length, header.size());
  else
    support::endian::write16le(length, header.size());
  return prefix + header;
}

} // namespace halfulp::tools
