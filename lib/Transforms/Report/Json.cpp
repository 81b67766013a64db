// Writes the report for programs. docs/report.md describes the format.

#include "llvm/Support/JSON.h"
#include "Report/Roundings.h"
#include "halfulp/Support/ByteWidth.h"
#include "halfulp/Transforms/Report.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;
using namespace halfulp::train::report;
namespace json = llvm::json;

static constexpr int kVersion = 1;

/// Null if there is none. A user's names need not be UTF-8, and JSON must.
static json::Value toText(StringRef text) {
  if (text.empty())
    return nullptr;
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static json::Value toFormat(Type type) {
  return toText(type ? getFormatName(type) : "");
}

static void writeShape(json::OStream &out, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  out.attributeArray("shape", [&] {
    for (int64_t size : tensor ? tensor.getShape() : ArrayRef<int64_t>())
      out.value(ShapedType::isStatic(size) ? json::Value(size) : nullptr);
  });
}

static void writeFields(json::OStream &out, const Place &place) {
  out.attribute("file", toText(place.file));
  out.attribute("line", place.line);
  out.attribute("module", toText(place.module));
}

static void writeFields(json::OStream &out, const Site &site) {
  out.attribute("position", site.position);
  writeFields(out, site.place);
  out.attribute("recomputed", site.isRecomputed);
}

static void writeFields(json::OStream &out, const ListedOp &op) {
  out.attribute("name", op.name);
  writeFields(out, op.site);
  out.attribute("operands", json::Array(op.operands));
  out.attribute("accumulator", toFormat(op.accumulator));
  out.attributeArray("results", [&] {
    for (const Output &result : op.results)
      out.object([&] {
        out.attribute("number", result.number);
        out.attribute("format", toFormat(result.seenAs));
        writeShape(out, result.type);
        out.attribute("rounded_at", result.roundedAt);
      });
  });
  out.attribute("only_moves", op.onlyMoves);
  out.attribute("detail", toText(op.detail));
  out.attribute("emulated_in", toFormat(op.emulatedIn));
}

static void writeFields(json::OStream &out, const Rounding &rounding) {
  writeFields(out, rounding.site);
  out.attribute("result", rounding.result);
  out.attribute("from", toText(rounding.from));
  out.attribute("to", toText(rounding.to));
  out.attribute("exact", rounding.isExact);
  out.attribute("reason", getName(rounding.origin.reason));
  out.attribute("op", toText(rounding.origin.op));
  out.attribute("why", toText(explain(rounding)));
}

/// Null if a size is dynamic, or no memory could hold the tensor.
static json::Value countBytes(Type type) {
  int64_t bytes = getByteWidth(type);
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    for (int64_t size : tensor.getShape())
      if (ShapedType::isDynamic(size) || llvm::MulOverflow(bytes, size, bytes))
        return nullptr;
  return bytes;
}

static void writeFields(json::OStream &out, const Saved &saved) {
  out.attribute("argument", saved.argument);
  out.attribute("name", toText(saved.name));
  writeFields(out, saved.place);
  out.attribute("format", toFormat(saved.type));
  writeShape(out, saved.type);
  out.attribute("bytes", countBytes(saved.type));
  out.attribute("free", saved.isFree);
  out.attribute("why", toText(saved.reason));
}

template <typename Item>
static void writeList(json::OStream &out, StringRef key,
                      const std::vector<Item> &items) {
  out.attributeArray(key, [&] {
    for (const Item &item : items)
      out.object([&] { writeFields(out, item); });
  });
}

void train::printPrecisionReportAsJson(ModuleOp legal, raw_ostream &stream) {
  Report report = gather(legal);
  json::OStream out(stream, /*IndentSize=*/1);
  out.object([&] {
    out.attribute("version", kVersion);
    out.attribute("target", getChipName(report.chip));
    out.attributeArray("functions", [&] {
      for (const Function &function : report.functions)
        out.object([&] {
          out.attribute("name", toText(function.name));
          out.attribute("forward", toText(function.forward));
          writeList(out, "ops", function.ops);
          writeList(out, "roundings", function.roundings);
          writeList(out, "saved", function.saved);
        });
    });
  });
  stream << "\n";
}
