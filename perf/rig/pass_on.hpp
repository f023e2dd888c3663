#pragma once

#include <cstddef>
#include <span>

#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

class PassOn final : public Operator<Trade, Trade> {
 public:
  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    return output.emit_while_room(batch);
  }
};

}  // namespace tapeline::perf
