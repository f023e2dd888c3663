#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/core/detail/junction.hpp>
#include <tapeline/core/detail/merge/engine.hpp>
#include <tapeline/core/operator.hpp>

namespace tapeline::detail {

/// Puts the channels of a parallel region back in the order in which they were dispatched.
template <class T>
class RejoinJunction : public Junction<T> {
 public:
  void open(const Context& context) override {
    name_ = context.name;
    memory_ = context.memory;
    in_ = &context.counter("in");
  }

  /// It may be called again once the region has drained.
  void connect(std::span<Ring<T>* const> inputs) override {
    const MergeOptions options{.ports = inputs.size(),
                               .capacity = inputs.empty() ? 1 : inputs.front()->capacity(),
                               .memory = memory_};
    validate<OrdinalKeys<T>>(options);
    engine_.emplace(options, inputs);
    promises_.assign(inputs.size(), std::nullopt);
    silent_ = inputs.size();
    last_control_ = 0;
  }

  Step poll(nanoseconds now, Output<T>& output) override {
    std::size_t records = 0;
    const auto emit = [&](const Item<T>& item, Origin origin) {
      if (item.stamp.kind() == ItemKind::record) [[likely]] {
        if (origin.late || item.stamp.ordinal() == 0) [[unlikely]] {
          refuse(origin.port);
        }
        if (!RecordTraits<T>::is_control(item.value)) [[likely]] {
          output.emit(item.value);
          ++records;
        } else if (std::exchange(last_control_, item.stamp.ordinal()) != item.stamp.ordinal()) {
          output.emit(item.value);  // Every channel was sent it, and one copy is enough.
        }
      } else {
        take_mark(origin.port, read_mark(item), output);
      }
    };
    const std::uint64_t before = engine_->ports().stats().in;
    Outlet<decltype(emit), decltype(emit)> outlet{emit, emit, output.room()};
    engine_->poll(now, outlet);
    in_->add(records);
    return {.work = engine_->ports().stats().in - before, .done = engine_->done()};
  }

  [[nodiscard]] bool has_drained() const noexcept override {
    return engine_->waiting_on() &&
           static_cast<std::uint64_t>(engine_->watermark()) == Stamp::pause_ordinal;
  }

 private:
  // A promise holds once every channel has made it, and so follows all that it caused in them.
  void take_mark(std::uint32_t port, Mark mark, Output<T>& output) {
    silent_ -= promises_[port] ? 0U : 1U;
    promises_[port] = mark;
    if (silent_ == 0) {
      output.mark(**std::ranges::min_element(
          promises_, {}, [](const std::optional<Mark>& promise) { return promise->key; }));
      std::ranges::fill(promises_, std::nullopt);
      silent_ = promises_.size();
    }
  }

  [[noreturn, gnu::cold]] void refuse(std::uint32_t channel) const {
    throw std::logic_error(
        name_ + ": channel " + std::to_string(channel) +
        " sent a record that has no place in the order. Inside a parallel region, emit each result "
        "with the stamp of the record that caused it, and before any later record's results.");
  }

  std::optional<MergeEngine<OrdinalKeys<T>>> engine_;
  std::string name_;
  std::pmr::memory_resource* memory_ = nullptr;
  Counter* in_ = nullptr;
  std::vector<std::optional<Mark>> promises_;
  std::size_t silent_ = 0;
  std::uint64_t last_control_ = 0;
};

}  // namespace tapeline::detail
