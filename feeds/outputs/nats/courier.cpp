#include "feeds/outputs/nats/courier.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

namespace tapeline::feeds::nats {

using namespace std::chrono_literals;

void Courier::begin(Batch batch) {
  batch_ = std::move(batch);
  awaited_ = batch_.messages.size();
  is_stored_.assign(awaited_, false);
  begun_at_ = send_at_ = Clock::now();
  trouble_ = "the stream does not acknowledge";
}

bool Courier::deliver() {
  try {
    if (Clock::now() >= send_at_) {
      send_what_is_missing();
    }
    if (is_out_) {
      take_receipts();
    } else {
      std::this_thread::sleep_for(1ms);
    }
  } catch (const Outage& outage) {
    retry_soon(outage.what());
  }
  return awaited_ == 0;
}

void Courier::send_what_is_missing() {
  // Copies that follow too closely would choke a slow link.
  const Clock::time_point now = Clock::now();
  send_at_ = now + std::clamp<Clock::duration>((now - begun_at_) / 4, 1s, 5s);
  for (std::size_t part = 0; part < is_stored_.size(); ++part) {
    if (!is_stored_[part]) {
      broker_->publish(place_->subject_of(part),
                       fmt::format("{:016x}-{}-{}", batch_.run, batch_.number, part),
                       batch_.messages[part], batch_.number * is_stored_.size() + part);
      is_out_ = true;
    }
  }
}

void Courier::take_receipts() {
  while (awaited_ > 0) {
    const std::optional<Receipt> receipt = broker_->next_receipt(1ms);
    if (!receipt) {
      return;
    }
    const std::size_t part = receipt->ticket % is_stored_.size();
    if (receipt->ticket / is_stored_.size() != batch_.number || is_stored_[part]) {
      continue;
    }
    if (receipt->refusal.empty()) {
      is_stored_[part] = true;
      --awaited_;
    } else {
      retry_soon(receipt->refusal);
    }
  }
}

void Courier::retry_soon(std::string trouble) {
  trouble_ = std::move(trouble);
  send_at_ = std::min(send_at_, Clock::now() + 200ms);
}

}  // namespace tapeline::feeds::nats
