#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/detail/operators/channel_names.hpp>
#include <tapeline/core/detail/operators/region_channels.hpp>
#include <tapeline/core/dispatch.hpp>

namespace tapeline::detail {

/// Applies one input's dispatch style.
template <class T>
class Dispatcher {
 public:
  using Batch = std::span<const Item<T>>;
  using Lane = typename RegionChannels<T>::Lane;

  /// `names` are those of an extension point's channels.
  Dispatcher(Dispatch<T> dispatch, std::vector<std::string> names)
      : dispatch_(std::move(dispatch)), names_(std::move(names)) {}

  [[nodiscard]] bool broadcasts() const noexcept {
    return dispatch_.style == DispatchStyle::broadcast;
  }

  /// Sends or rejects records from the front of `batch`, and returns how many. The next batch must
  /// begin with the rest. `try_reject(record, reason)` returns false if it has no room.
  template <class Reject>
  std::size_t dispatch(Batch batch, Lane& lane, const Reject& try_reject) {
    switch (dispatch_.style) {
      case DispatchStyle::broadcast:
        return send_each(batch, [&](const T& record) { return lane.try_broadcast(record); });
      case DispatchStyle::round_robin:
        return deal(batch, lane);
      case DispatchStyle::name:
        return send_routed(batch, try_reject, [&](const T& record, std::size_t route) {
          const std::size_t channel = names_.find(routes_.names[route]);
          return channel < lane.width() ? lane.try_send(channel, record)
                                        : try_reject(record, "no channel has its name");
        });
      default:
        return send_routed(batch, try_reject, [&](const T& record, std::size_t route) {
          return lane.try_send(modulo(routes_.numbers[route], lane.width()), record);
        });
    }
  }

  /// For `numeric` and `hash`.
  [[nodiscard]] std::size_t channel_of(const T& record, std::size_t width) {
    const Item<T> item(record);
    routed_ = used_ = 0;
    return modulo(dispatch_.routes({&item, 1}).numbers.front(), width);
  }

 private:
  [[nodiscard]] static std::size_t modulo(std::int64_t number, std::size_t width) noexcept {
    if ((width & (width - 1)) == 0) {  // has_single_bit() is a library call without -mpopcnt.
      return static_cast<std::size_t>(number) & (width - 1);
    }
    const auto divisor = static_cast<std::int64_t>(width);
    const std::int64_t remainder = number % divisor;
    return static_cast<std::size_t>(remainder < 0 ? remainder + divisor : remainder);
  }

  static std::size_t send_each(Batch batch, const auto& try_send) {
    std::size_t sent = 0;
    while (sent < batch.size() && try_send(batch[sent].value)) {
      ++sent;
    }
    return sent;
  }

  std::size_t deal(Batch batch, Lane& lane) {
    std::size_t turn = turn_ < lane.width() ? turn_ : 0;
    const std::size_t sent = send_each(batch, [&](const T& record) {
      if (!lane.try_send(turn, record)) {
        return false;
      }
      turn = turn + 1 == lane.width() ? 0 : turn + 1;
      return true;
    });
    turn_ = turn;
    return sent;
  }

  // Routes are kept while a full channel is waited for, so each record's is worked out once.
  std::size_t send_routed(Batch batch, const auto& try_reject, const auto& try_send) {
    if (used_ == routed_) {
      routed_ = std::min(batch.size(), Dispatch<T>::max_batch);
      used_ = 0;
      routes_ = dispatch_.routes(batch.first(routed_));
    }
    std::size_t route = used_;
    const bool some_refused = !routes_.refusals.empty();
    const std::size_t sent =
        send_each(batch.first(std::min(batch.size(), routed_ - used_)), [&](const T& record) {
          const bool taken = some_refused && !routes_.refusals[route].empty()
                                 ? try_reject(record, routes_.refusals[route])
                                 : try_send(record, route);
          ++route;
          return taken;
        });
    used_ += sent;
    return sent;
  }

  Dispatch<T> dispatch_;
  ChannelNames names_;
  std::size_t turn_ = 0;
  Routes routes_;
  std::size_t routed_ = 0;
  std::size_t used_ = 0;
};

}  // namespace tapeline::detail
