#include "feeds/outputs/nats/courier.hpp"

#include <algorithm>
#include <ranges>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "feeds/outputs/nats/message.hpp"

namespace tapeline::feeds::nats {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration first_retry_after = 1s;
/// A batch that takes longer has queued, and more in flight would only delay the library's pings.
constexpr Clock::duration slow_flight = 500ms;

/// What a receipt is for.
struct Ticket {
  static Ticket from(std::uint64_t number) noexcept {
    return {number / 4 / Place::most_partitions, number / 4 % Place::most_partitions,
            (number & 1U) != 0, (number & 2U) != 0};
  }
  [[nodiscard]] std::uint64_t number() const noexcept {
    return (batch * Place::most_partitions + part) * 4 + (was_next ? 1 : 0) + (had_slot ? 2 : 0);
  }

  std::uint64_t batch = 0;
  std::size_t part = 0;
  bool was_next = false;  ///< All before it had been acknowledged when this copy left.
  bool had_slot = false;
};

}  // namespace

std::size_t Courier::Flight::first_missing() const noexcept {
  const auto found =
      std::ranges::find_if(parts, [](Progress part) { return part != Progress::stored; });
  return static_cast<std::size_t>(found - parts.begin());
}

void Courier::take_slots_in(const StreamFacts& stream) {
  has_slots_ = true;
  stream_ = stream.name;
  next_slot_ = stream.last + 1;
}

void Courier::begin(Batch batch, Clock::time_point now) {
  const std::size_t parts = batch.messages.size();
  flights_.push_back({std::move(batch), std::vector(parts, Progress::due), next_slot_, now});
  next_slot_ += parts;
  last_begun_at_ = now;
  if (flights_.size() == 1) {
    await_oldest(now);
  }
}

std::optional<Batch> Courier::deliver(Clock::time_point now) {
  try {
    if (now >= go_back_at_) {
      go_back(now);
    }
    for (std::size_t index = 0; index < std::min(window_, flights_.size()); ++index) {
      send_due_parts(flights_[index]);
    }
    if (!is_out_) {
      std::this_thread::sleep_for(1ms);
    }
    while (is_out_ && !flights_.front().is_stored()) {
      const std::optional<Receipt> receipt = broker_->next_receipt(1ms);
      if (!receipt) {
        break;
      }
      take(*receipt, now);
    }
  } catch (const Outage& outage) {
    retry_soon(outage.what(), now);
  }
  return flights_.front().is_stored() ? std::optional(retire_oldest(now)) : std::nullopt;
}

// What stopped the oldest batch has stopped those behind it, so all go again as the window widens.
void Courier::go_back(Clock::time_point now) {
  // Copies that follow too closely would choke a slow link.
  go_back_at_ =
      now + std::clamp<Clock::duration>((now - waiting_since_) / 4, first_retry_after, 5s);
  window_ = 1;
  for (Flight& flight : flights_) {
    std::ranges::replace(flight.parts, Progress::sent, Progress::due);
  }
}

void Courier::send_due_parts(Flight& flight) {
  const Batch& batch = flight.batch;
  const std::size_t first = flight.first_missing();
  std::vector<std::size_t> due;
  // All count as sent before any is, so that a broker which throws is not asked again at once.
  for (std::size_t part = first; part < flight.parts.size(); ++part) {
    if (flight.parts[part] == Progress::due) {
      flight.parts[part] = Progress::sent;
      due.push_back(part);
    }
  }
  for (const std::size_t part : due) {
    const Ticket ticket{batch.number, part, &flight == &flights_.front() && part == first,
                        has_slots_};
    broker_->publish({.subject = place_->subject_of(part),
                      .id = fmt::format("{:016x}-{}-{}{}", batch.run, batch.number, part,
                                        flight.may_have_overtaken ? "-again" : ""),
                      .slot = has_slots_ ? std::optional(flight.first_slot + part) : std::nullopt,
                      .bytes = batch.messages[part],
                      .ticket = ticket.number()});
    is_out_ = true;
  }
}

void Courier::take(const Receipt& receipt, Clock::time_point now) {
  const Ticket ticket = Ticket::from(receipt.ticket);
  const auto flight =
      std::ranges::find(flights_, ticket.batch, [](const Flight& one) { return one.batch.number; });
  if (flight == flights_.end() || ticket.part >= flight->parts.size() ||
      flight->parts[ticket.part] == Progress::stored ||
      (flight->may_have_overtaken && ticket.had_slot)) {
    return;
  }
  if (receipt.refusal.empty()) {
    flight->parts[ticket.part] = Progress::stored;
  } else if (!receipt.is_out_of_turn) {
    flight->refusal = receipt.refusal;
    if (flight == flights_.begin()) {
      retry_soon(receipt.refusal, now);
    }
  } else if (ticket.was_next && has_slots_) {
    // Any other copy that is out of turn may just have come too early.
    look_in_slots(now);
  }
}

// The next message was refused. Either its slot has an earlier copy, whose acknowledgement was lost
// and whose id the stream has forgotten, or the stream is not as this sender left it.
void Courier::look_in_slots(Clock::time_point now) {
  Flight& oldest = flights_.front();
  const std::size_t first = oldest.first_missing();
  for (std::size_t part = first; part < oldest.parts.size(); ++part) {
    const std::optional<Stored> held = broker_->message_at(stream_, oldest.first_slot + part);
    if (!held || held->bytes != oldest.batch.messages[part]) {
      if (part == first) {
        give_up_slots();
      }
      go_back(now);
      return;
    }
    oldest.parts[part] = Progress::stored;
  }
}

// Readers pass over a batch that has overtaken another, so its next copy must not be taken for the
// same message.
void Courier::give_up_slots() {
  has_slots_ = false;
  for (Flight& flight : flights_ | std::views::drop(1)) {
    flight.may_have_overtaken = true;
    std::ranges::fill(flight.parts, Progress::due);
  }
}

Batch Courier::retire_oldest(Clock::time_point now) {
  if (now - flights_.front().begun_at >= slow_flight) {
    window_ = std::max<std::size_t>(window_ / 2, 1);
  } else if (has_slots_ && !has_room()) {
    window_ = std::min(window_ + 1, most_in_flight);
  }
  Batch batch = std::move(flights_.front().batch);
  flights_.pop_front();
  if (is_busy()) {
    await_oldest(now);
  }
  return batch;
}

void Courier::await_oldest(Clock::time_point now) {
  waiting_since_ = now;
  go_back_at_ = now + first_retry_after;
  trouble_ = "the stream does not acknowledge";
  if (const std::string& refusal = flights_.front().refusal; !refusal.empty()) {
    retry_soon(refusal, now);
  }
}

void Courier::retry_soon(std::string trouble, Clock::time_point now) {
  trouble_ = std::move(trouble);
  go_back_at_ = std::min(go_back_at_, now + 200ms);
}

}  // namespace tapeline::feeds::nats
