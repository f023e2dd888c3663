#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/input/status_board.hpp"
#include "feeds/outputs/nats/options.hpp"

namespace tapeline::feeds::nats {

/// Called from any thread, with what cannot wait for the end of the run.
using Say = std::function<void(const Diagnostic&)>;

/// What a sender must know of the trades that it is given.
struct Supply {
  const NameTable* names = nullptr;
  StatusBoard* statuses = nullptr;  ///< May be null.
  std::int64_t Trade::* key = &Trade::ts_event;
  bool is_ordered = false;  ///< Each trade that is not flagged promises its key.
  bool has_marks = true;    ///< Not if it has several inputs, since a mark binds only its own.
  Kinds kinds{};
};

/// Sends one run to nats://. A thread of its own encodes the trades and talks to the broker.
///
/// Threads: one at a time. From attach() to detach(), no call blocks, locks or allocates.
class Sender {
 public:
  struct Shortfall {
    std::uint64_t trades = 0;
    Diagnostic loss;
  };

  /// Connects, and finds or makes the stream. Throws FeedError, unless it fails alone.
  Sender(const SenderOptions& options, Say say);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  /// Unless it was finished, it tries briefly to tell its readers that the run failed.
  ~Sender();

  /// What `supply` points to must last until detach(). Another may be attached after that.
  void attach(const Supply& supply);
  void detach() noexcept;

  /// How many trades offer() can be given now. Throws FeedError once the sender has failed.
  [[nodiscard]] std::size_t room();
  void offer(std::span<const Item<Trade>> trades) noexcept;
  /// Also after room(), which must not be 0.
  void offer_loss(const Item<Trade>& loss);
  void promise(std::int64_t key) noexcept;

  [[nodiscard]] bool may_drop() const noexcept;
  [[nodiscard]] bool is_up() const noexcept;
  [[nodiscard]] std::uint64_t dropped() const noexcept;
  [[nodiscard]] std::uint64_t unacknowledged() const noexcept;

  /// Ends the run, and waits for the broker. One that may not drop throws FeedError rather than
  /// fall short.
  [[nodiscard]] std::optional<Shortfall> finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Offers each trade to the senders and passes it on. `find` is called when it is opened, and the
/// senders must outlive it.
[[nodiscard]] std::unique_ptr<Operator<Trade, Trade>> make_sending(
    std::function<std::vector<Sender*>()> find, const Supply& supply);

}  // namespace tapeline::feeds::nats
