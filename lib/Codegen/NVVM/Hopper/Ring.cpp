#include "Ring.h"

#include "Ptx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

static constexpr int64_t kBarrierBytes = 8;

Mbarriers::Mbarriers(Device &device, int64_t count, int64_t arrivals)
    : device(device),
      first(getSharedAddress(
          device.builder,
          device.allocateShared(device.builder.getI64Type(), count))) {
  KernelBuilder &builder = device.builder;
  builder.when(builder.less(device.thread, count), [&] {
    emitPtx(builder,
            "mbarrier.init.shared::cta.b64 [$0], " + Twine(arrivals) + ";",
            getAddress(device.thread));
  });
}

void Mbarriers::publish(Device &device, int64_t ranks) {
  KernelBuilder &builder = device.builder;
  NVVM::FenceMbarrierInitOp::create(builder);
  if (ranks == 1)
    return device.synchronize();
  NVVM::ClusterArriveRelaxedOp::create(builder,
                                       /*aligned=*/builder.getUnitAttr());
  NVVM::ClusterWaitOp::create(builder, /*aligned=*/builder.getUnitAttr());
}

Value Mbarriers::getAddress(Integer index) const {
  return arith::AddIOp::create(device.builder, first,
                               device.toWord(index * kBarrierBytes));
}

void Mbarriers::wait(Integer index, Integer parity) const {
  emitPtx(device.builder,
          "{\n\t.reg .pred ended;\nagain:\n"
          "\tmbarrier.try_wait.parity.shared::cta.b64 ended, [$0], $1;\n"
          "\t@!ended bra.uni again;\n\t}",
          {getAddress(index), device.toWord(parity)});
}

void Mbarriers::arrive(Integer index, int64_t ranks, Value condition) const {
  KernelBuilder &builder = device.builder;
  Value arrives = builder.both(condition, builder.less(device.lane, ranks));
  if (ranks == 1) {
    emitPtx(builder, "@$1 mbarrier.arrive.shared::cta.b64 _, [$0];",
            {getAddress(index), arrives});
    return;
  }
  emitPtx(builder,
          "{\n\t.reg .b32 peer;\n\tmapa.shared::cluster.u32 peer, $0, $2;\n"
          "\t@$1 mbarrier.arrive.shared::cluster.b64 _, [peer];\n\t}",
          {getAddress(index), arrives, device.toWord(device.lane % ranks)});
}

void Mbarriers::announce(Integer index, int64_t bytes) const {
  emitPtx(device.builder,
          "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], " + Twine(bytes) +
              ";",
          getAddress(index));
}

Ring::Ring(Device &device, int64_t stages, int64_t readers, int64_t ranks)
    : cursor(2, device.toWord(0)), device(device), stages(stages), ranks(ranks),
      full(device, stages, 1), empty(device, stages, readers * ranks) {}

void Ring::advance() {
  KernelBuilder &builder = device.builder;
  Value one = device.toWord(1);
  Value next = arith::AddIOp::create(builder, cursor[0], one);
  Value wraps = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next,
                                      device.toWord(stages));
  Value flipped = arith::XOrIOp::create(builder, cursor[1], one);
  cursor = {builder.select(wraps, device.toWord(0), next),
            builder.select(wraps, flipped, cursor[1])};
}

void Ring::skip(Integer steps) {
  Integer ahead = device.toInteger(device.toWord(getStage() + steps));
  cursor = {device.toWord(ahead % stages),
            device.toWord(device.toInteger(cursor[1]) ^ (ahead / stages % 2))};
}

void Ring::awaitEmpty() const {
  empty.wait(getStage(), device.toInteger(cursor[1]) ^ 1);
}

Value Ring::announce(int64_t bytes) const {
  full.announce(getStage(), bytes);
  return full.getAddress(getStage());
}

void Ring::drain() {
  device.loop(0, stages, 1, &cursor, [&](Integer) {
    awaitEmpty();
    advance();
  });
}

void Ring::awaitFull() const {
  full.wait(getStage(), device.toInteger(cursor[1]));
}

void Ring::release(Integer stage, Value condition) const {
  empty.arrive(stage, ranks, condition);
}

} // namespace halfulp::nvvm::hopper
