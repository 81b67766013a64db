// An encoded signature is a sequence of little-endian 64-bit integers. A string
// or a list is its length followed by its bytes or items. The first two
// integers are the versions, and stay there in every later version.

#include "halfulp/Runtime/Signature.h"

#include "halfulp/Runtime/Abi.h"
#include "halfulp/Runtime/LibraryFormat.h"
#include "halfulp/Runtime/Tensor.h"

#include <algorithm>

namespace halfulp::runtime {

std::string ValueSignature::formatType() const {
  return isScalar ? std::string(getElementTypeName(elementType))
                  : formatTensorType(elementType, sizes);
}

namespace {

class Writer {
public:
  template <typename T>
  void integer(T value, int64_t /*lowest*/ = 0, int64_t /*highest*/ = 0) {
    for (int shift = 0; shift < 64; shift += 8)
      bytes += static_cast<char>(static_cast<uint64_t>(value) >> shift);
  }

  void string(const std::string &text) {
    integer(text.size());
    bytes += text;
  }

  template <typename T, typename Function>
  void list(const std::vector<T> &items, Function transferItem) {
    integer(items.size());
    std::ranges::for_each(items, transferItem);
  }

  std::string bytes;
};

/// Once something is out of range, `failed` is set and nothing more is read.
class Reader {
public:
  template <typename T>
  void integer(T &value, int64_t lowest = 0, int64_t highest = INT64_MAX) {
    uint64_t bits = 0;
    int shift = 0;
    for (unsigned char byte : take(8))
      bits |= uint64_t{byte} << std::exchange(shift, shift + 8);
    auto number = static_cast<int64_t>(bits);
    failed |= number < lowest || number > highest;
    if (!failed)
      value = static_cast<T>(number);
  }

  void string(std::string &text) {
    size_t length = 0;
    integer(length);
    text = take(length);
  }

  template <typename T, typename Function>
  void list(std::vector<T> &items, Function transferItem) {
    size_t count = 0;
    integer(count);
    while (!failed && items.size() < count)
      transferItem(items.emplace_back());
  }

  std::string_view bytes;
  bool failed = false;

private:
  std::string_view take(size_t count) {
    failed |= count > bytes.size();
    if (failed)
      return {};
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  }
};

} // namespace

/// The layout, stated once for both a `Writer` and a `Reader`.
static void transfer(auto &stream, auto &signature) {
  auto transferValue = [&](auto &value) {
    stream.string(value.name);
    stream.integer(value.elementType, 0, kElementTypeCount - 1);
    stream.integer(value.isScalar, 0, 1);
    stream.list(value.sizes, [&](auto &size) {
      stream.integer(size, HALFULP_DYNAMIC_SIZE);
    });
    stream.integer(value.savedFrom, 0, HalfulpSavedResult);
    stream.integer(value.savedIndex);
  };
  stream.string(signature.target);
  stream.list(signature.cpuFeatures, [&](auto &name) { stream.string(name); });
  stream.list(signature.functions, [&](auto &function) {
    stream.string(function.name);
    stream.list(function.arguments, transferValue);
    stream.list(function.results, transferValue);
  });
}

std::string encodeSignature(const Signature &signature) {
  Writer writer;
  writer.integer(kSignatureVersion);
  writer.integer(abi::kVersion);
  writer.integer(/*checksum*/ 0);
  transfer(writer, signature);
  return writer.bytes;
}

Result<Signature> decodeSignature(std::string_view bytes) {
  Reader reader{bytes};
  int64_t version = 0, abiVersion = 0;
  reader.integer(version);
  reader.integer(abiVersion);
  bool newer = version > kSignatureVersion || abiVersion > abi::kVersion;
  if (!reader.failed && (newer || version < kSignatureVersion ||
                         abiVersion < abi::kOldestVersion)) {
    auto format = [](int64_t signature, int64_t abi) {
      return "signature " + std::to_string(signature) + " and ABI " +
             std::to_string(abi);
    };
    return Error{HalfulpErrorUnavailable,
                 std::string("was compiled by ") +
                     (newer ? "a newer" : "an older") + " Halfulp (" +
                     format(version, abiVersion) + "; this one reads " +
                     format(kSignatureVersion, abi::kVersion) +
                     "); compile it again with this one"};
  }
  int64_t checksum = 0;
  reader.integer(checksum, INT64_MIN);
  Signature signature;
  transfer(reader, signature);
  if (reader.failed || !reader.bytes.empty())
    return Error{HalfulpErrorFile, "has a damaged signature; compile it again"};
  return signature;
}

} // namespace halfulp::runtime
