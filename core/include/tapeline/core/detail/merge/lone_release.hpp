#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <tapeline/core/detail/merge/contenders.hpp>
#include <tapeline/core/detail/merge/standby.hpp>

namespace tapeline::detail {

/// The usual case of a live merge: one announced port has brought one record, which need not wait.
/// It leaves before any tournament is touched, and they catch up in the next poll.
template <class Keys>
class LoneRelease {
 public:
  /// `others_are_idle` if no port but those that have changed has a record or a backlog. Returns
  /// true if the poll has nothing more to do.
  template <class Out>
  [[gnu::always_inline]] bool poll(Contenders<Keys>& contenders, bool others_are_idle,
                                   Standby<Keys>& standby, Out& outlet) {
    if (unread_) {
      contenders.reread(*std::exchange(unread_, std::nullopt));
      return false;
    }
    const ChangedPorts& changes = contenders.changes();
    if (!changes.scanned().empty() || changes.changed.members().size() != 1 || outlet.left == 0) {
      return false;
    }
    const std::uint32_t port = changes.changed.members().front();
    PortSet<Keys>& ports = contenders.ports();
    auto& state = ports[port];
    if (!state.ring.head().at_record() || state.window != 0 ||
        Rank::is_record(contenders.leaf(port).rank)) {
      return false;
    }
    const auto& record = state.ring.head().slot();
    const Leaf<std::int64_t> place{Keys::key(record), Rank::record(port)};
    if (place.key < state.watermark || !((others_are_idle && is_due(contenders, place)) ||
                                         place < contenders.least_without(port))) {
      return false;
    }
    const Verdict verdict = ports.admit(record, state.watermark, 0);
    if (verdict != Verdict::on_time) {
      return false;
    }
    standby.disarm();
    ports.deliver(record, port, state.stats.in + 1, verdict, contenders.frontier(), outlet);
    ports.take_record(state);
    if (state.ring.head().ready()) {
      contenders.reread(port);
    } else {
      unread_ = port;
    }
    return unread_.has_value();
  }

  /// Whether the last poll left the tournament behind.
  [[nodiscard]] bool is_catching_up() const noexcept { return unread_.has_value(); }

 private:
  [[nodiscard]] static bool is_due(Contenders<Keys>& contenders, Leaf<std::int64_t> place) {
    return contenders.head_deadline(Rank::port(place.rank)) <= contenders.now() ||
           (contenders.learned() && contenders.learned_deadline(place) <= contenders.now());
  }

  std::optional<std::uint32_t> unread_;
};

}  // namespace tapeline::detail
