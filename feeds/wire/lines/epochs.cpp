#include "feeds/wire/lines/epochs.hpp"

#include "feeds/wire/lines/held_packets.hpp"

namespace tapeline::feeds {

const Epoch* Epochs::find(std::uint64_t id) const noexcept {
  const bool kept = !kept_.empty() && id >= kept_.front().id && id <= kept_.back().id;
  return kept ? &kept_[id - kept_.front().id] : nullptr;
}

const Epoch* Epochs::latest_of(const Frame::Session& session) const noexcept {
  const Epoch* latest = nullptr;
  for (const Epoch& epoch : kept_) {
    latest = epoch.session == session ? &epoch : latest;
  }
  return latest;
}

const Epoch* Epochs::next_in_session(const Epoch& epoch) const noexcept {
  const Epoch* other = find(epoch.id + 1);
  while (other != nullptr && other->session != epoch.session) {
    other = find(other->id + 1);
  }
  return other;
}

const Epoch* Epochs::previous_in_session(const Epoch& epoch) const noexcept {
  const Epoch* other = find(epoch.id - 1);
  while (other != nullptr && other->session != epoch.session) {
    other = find(other->id - 1);
  }
  return other;
}

Epoch& Epochs::open(const Frame& frame, std::int64_t now) {
  if (kept_.size() == most_kept) {
    kept_.erase(kept_.begin());
    --current_;
  }
  const std::int64_t sent = frame.sent.value_or(Epoch::unsent);
  return kept_.emplace_back(Epoch{.id = ++last_id_,
                                  .session = frame.session,
                                  .lowest = frame.sequence,
                                  .lowest_end = end_of(frame),
                                  .lowest_sent = sent,
                                  .end = end_of(frame),
                                  .end_sent = sent,
                                  .opened = now,
                                  .heard = now});
}

void Epochs::clear() noexcept {
  kept_.clear();
  current_ = 0;
}

}  // namespace tapeline::feeds
