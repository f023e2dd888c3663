#include <algorithm>
#include <utility>

#include "feeds/outputs/nats/sender.hpp"
#include "feeds/outputs/sink/recent_losses.hpp"

namespace tapeline::feeds::nats {
namespace {

class Sending final : public Operator<Trade, Trade> {
 public:
  Sending(std::function<std::vector<Sender*>()> find, const Supply& supply)
      : find_(std::move(find)), supply_(supply), recent_(*supply.names) {}
  Sending(const Sending&) = delete;
  Sending& operator=(const Sending&) = delete;
  ~Sending() override { std::ranges::for_each(senders_, &Sender::detach); }

  void open(const Context& context) override {
    up_ = &context.counter("up");
    unacknowledged_ = &context.counter("unacknowledged");
    unsent_ = &context.counter("unsent");
    senders_ = find_();
    for (Sender* const sender : senders_) {
      sender->attach(supply_);
    }
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& output) override {
    batch = batch.first(std::min({batch.size(), output.room(), room()}));
    for (Sender* const sender : senders_) {
      sender->offer(batch);
    }
    return output.emit_while_room(batch);
  }

  bool control(std::size_t /*input*/, const Item<Trade>& loss, Output<Trade>& output) override {
    if (output.room() == 0 || room() == 0) {
      return false;
    }
    if (recent_.admits(loss.value)) {
      for (Sender* const sender : senders_) {
        sender->offer_loss(loss);
      }
    }
    output.emit(loss);
    return true;
  }

  // Only outputs follow, and they have no use for it.
  bool progress(std::size_t /*input*/, Mark mark, Output<Trade>& /*output*/) override {
    if (supply_.has_marks) {
      for (Sender* const sender : senders_) {
        sender->promise(mark.key);
      }
    }
    return true;
  }

  // A failure must end a quiet run too, and its last drops must reach the readers.
  Step poll(std::chrono::nanoseconds now, Output<Trade>& /*output*/) override {
    if (std::chrono::abs(now - looked_at_) >= std::chrono::milliseconds(10)) {
      looked_at_ = now;
      static_cast<void>(room());
      up_->set(std::ranges::all_of(senders_, &Sender::is_up) ? 1 : 0);
      unacknowledged_->set(total(&Sender::unacknowledged));
      unsent_->set(total(&Sender::dropped));
    }
    return {};
  }

 private:
  [[nodiscard]] std::size_t room() const {
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (Sender* const sender : senders_) {
      least = std::min(least, sender->room());
    }
    return least;
  }
  [[nodiscard]] std::uint64_t total(std::uint64_t (Sender::*count)() const noexcept) const {
    std::uint64_t sum = 0;
    for (const Sender* const sender : senders_) {
      sum += (sender->*count)();
    }
    return sum;
  }

  std::function<std::vector<Sender*>()> find_;
  Supply supply_;
  RecentLosses recent_;
  std::vector<Sender*> senders_;
  std::chrono::nanoseconds looked_at_{};
  Counter* up_ = nullptr;
  Counter* unacknowledged_ = nullptr;
  Counter* unsent_ = nullptr;
};

}  // namespace

std::unique_ptr<Operator<Trade, Trade>> make_sending(std::function<std::vector<Sender*>()> find,
                                                     const Supply& supply) {
  return std::make_unique<Sending>(std::move(find), supply);
}

}  // namespace tapeline::feeds::nats
