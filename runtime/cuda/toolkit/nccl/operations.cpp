#include "runtime/cuda/toolkit/nccl/operations.h"

#include "runtime/collectives/parts.h"
#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {
namespace {

// Only reductions need one. All else travels as bytes.
ncclDataType_t type_of(DType dtype) {
  switch (dtype) {
    case DType::Bool:
    case DType::UInt8:
      return ncclUint8;
    case DType::Int8:
      return ncclInt8;
    case DType::Int32:
      return ncclInt32;
    case DType::Int64:
      return ncclInt64;
    case DType::Float16:
      return ncclFloat16;
    case DType::BFloat16:
      return ncclBfloat16;
    case DType::Float32:
      return ncclFloat32;
    case DType::Float64:
      return ncclFloat64;
    case DType::UInt16:
      break;
  }
  throw CudaError("NCCL cannot combine uint16");
}

ncclRedOp_t operator_of(Combination combination, DType dtype) {
  // A bool must stay 0 or 1, which a product does by itself.
  const bool is_bool = dtype == DType::Bool;
  switch (combination) {
    case Combination::Sum:
      return is_bool ? ncclMax : ncclSum;
    case Combination::Average:
      return is_bool ? ncclMax : ncclAvg;
    case Combination::Product:
      return ncclProd;
    case Combination::Max:
      return ncclMax;
    case Combination::Min:
      break;
  }
  return ncclMin;
}

class Issuer {
 public:
  Issuer(const Shipment& shipment, ncclComm_t communicator, cudaStream_t stream)
      : call_(shipment.call),
        input_(shipment.input),
        output_(shipment.output),
        count_(shipment.team.size()),
        place_(shipment.place),
        communicator_(communicator),
        stream_(stream) {}

  void issue() const {
    const Exchange& exchange = call_.exchange;
    const bool only_gathers = is_combined_later(exchange, call_.dtype);
    switch (exchange.collective) {
      case Collective::AllReduce:
        return only_gathers ? gather() : reduce(nccl().ncclAllReduce, "ncclAllReduce");
      case Collective::ReduceScatter:
        return only_gathers ? trade_equal_parts() : reduce(nccl().ncclReduceScatter, "ncclReduceScatter");
      case Collective::AllGather:
        return gather();
      case Collective::AllToAll:
        return trade_rows();
      case Collective::Broadcast:
        return WEFT_NCCL(ncclBroadcast, input_.data(), output_.data(), output_.size(), ncclUint8, exchange.from, communicator_,
                         stream_);
      case Collective::Permute:
        send(input_, exchange.to);
        return receive(output_, exchange.from);
      case Collective::Send:
        return send(input_, 1 - place_);
      case Collective::Receive:
        return receive(output_, 1 - place_);
      case Collective::Barrier:
        return;
    }
  }

 private:
  // Both count the elements of the output.
  void reduce(decltype(&ncclAllReduce) function, const char* name) const {
    check(function(input_.data(), output_.data(), output_.size() / size_of(call_.dtype), type_of(call_.dtype),
                   operator_of(call_.exchange.combination, call_.dtype), communicator_, stream_),
          name);
  }

  void gather() const {
    WEFT_NCCL(ncclAllGather, input_.data(), output_.data(), input_.size(), ncclUint8, communicator_, stream_);
  }

  void trade_equal_parts() const {
    for (size_t peer = 0; peer < count_; ++peer) {
      send(part_of(input_, peer, count_, call_.dtype), peer);
      receive(part_of(output_, peer, count_, call_.dtype), peer);
    }
  }

  void trade_rows() const {
    const std::span rows(call_.rows);
    for (size_t peer = 0; peer < count_; ++peer) {
      send(rows_of(input_, peer, rows.first(count_)), peer);
      receive(rows_of(output_, peer, rows.last(count_)), peer);
    }
  }

  // The ranks agree on the sizes, so both ends leave out an empty message. A rank may be its own peer.
  void send(std::span<const std::byte> bytes, size_t peer) const {
    if (!bytes.empty())
      WEFT_NCCL(ncclSend, bytes.data(), bytes.size(), ncclUint8, static_cast<int>(peer), communicator_, stream_);
  }

  void receive(std::span<std::byte> bytes, size_t peer) const {
    if (!bytes.empty())
      WEFT_NCCL(ncclRecv, bytes.data(), bytes.size(), ncclUint8, static_cast<int>(peer), communicator_, stream_);
  }

  const Call& call_;
  std::span<const std::byte> input_;
  std::span<std::byte> output_;
  size_t count_;
  int place_;
  ncclComm_t communicator_;
  cudaStream_t stream_;
};

}  // namespace

void issue(const Shipment& shipment, ncclComm_t communicator, cudaStream_t stream) {
  WEFT_NCCL(ncclGroupStart);
  try {
    Issuer(shipment, communicator, stream).issue();
  } catch (const CudaError&) {
    nccl().ncclGroupEnd();
    throw;
  }
  WEFT_NCCL(ncclGroupEnd);
}

}  // namespace weft::runtime::cuda
