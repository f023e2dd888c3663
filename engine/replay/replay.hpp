#pragma once

#include <optional>

#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>

#include "engine/plan/plan.hpp"
#include "engine/replay/pacer.hpp"
#include "feeds/wire/replay/packet_sender.hpp"

namespace tapeline::engine {

/// What a replay keeps from one loop to the next. For any other run it does nothing.
class Replay {
 public:
  /// Both must outlive it. It opens the sockets that packets are sent from.
  Replay(const Plan& plan, Progress& progress);

  [[nodiscard]] feeds::PaceSetup pace_setup();
  /// Null unless packets are sent.
  [[nodiscard]] feeds::PacketSender* sender() noexcept { return sender_ ? &*sender_ : nullptr; }

  /// Takes the report of a loop, and says whether another is due.
  [[nodiscard]] bool add_loop(Report loop);
  /// After the last.
  [[nodiscard]] Report finish();

 private:
  void add_pace();

  ReplayOptions options_;
  Progress* progress_;
  std::optional<feeds::PacketSender> sender_;
  feeds::PaceReport pace_;
  std::size_t loops_ = 0;
  Report all_;
};

}  // namespace tapeline::engine
