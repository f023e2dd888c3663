#include <algorithm>
#include <tuple>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/fingerprints.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_landmarks = 4096;
constexpr std::size_t opening_count = 64;

static_assert((Epochs::most_kept + 1) * opening_count < most_landmarks / 2,
              "thinning must always be able to make room");

}  // namespace

std::uint64_t fingerprint_of_any_size(std::string_view message) noexcept {
  return message.empty() ? 0 : XXH3_64bits(message.data(), message.size());
}

std::uint64_t fingerprint(const Frame::Session& session) noexcept {
  return XXH3_64bits(session.data(), session.size());
}

void append_sightings(const Frame& frame, const Transport& transport,
                      std::vector<Sighting>& sightings) {
  const std::uint64_t session = fingerprint(frame.session);
  std::uint64_t sequence = frame.sequence;
  for (const std::string_view message : frame.messages) {
    sightings.push_back({session, sequence++, fingerprint(transport.essence_of(message)),
                         transport.is_distinctive(message)});
  }
}

Fingerprints::Fingerprints(const Transport& transport)
    : transport_(&transport), recent_(recent_count), earlier_runs_(recent_count) {
  landmarks_.reserve(most_landmarks);
}

void Fingerprints::start_run(const Frame::Session& session, Position first) {
  if (first.epoch != run_.first.epoch) {
    session_ = fingerprint(session);
    opening_left_ = opening_count;
  }
  while (!earlier_runs_.empty() && earlier_runs_.front().end <= oldest()) {
    earlier_runs_.pop_front();
  }
  if (run_.end > run_.begin) {
    earlier_runs_.push_back(run_);
  }
  run_ = {first, run_.end, run_.end};
  next_landmark_ = 0;
}

void Fingerprints::add_landmarks(Position position, std::span<const std::string_view> messages) {
  for (const std::string_view message : messages) {
    if ((position.sequence & landmark_mask_) == 0 || opening_left_ > 0) {
      add_landmark(position, message);
    }
    ++position.sequence;
  }
  next_landmark_ = opening_left_ > 0 ? 0 : (position.sequence + landmark_mask_) & ~landmark_mask_;
}

void Fingerprints::add_landmark(Position position, std::string_view message) {
  const bool opens_epoch = opening_left_ > 0;
  opening_left_ -= opens_epoch ? 1 : 0;
  landmarks_.push_back(
      {position.epoch,
       {session_, position.sequence, print_of(message), transport_->is_distinctive(message)},
       opens_epoch});
  if (landmarks_.size() < most_landmarks) {
    return;
  }
  const auto can_go = [this](const Landmark& mark) {
    const bool pinned = mark.opens_epoch && run_.first.epoch - mark.epoch <= Epochs::most_kept;
    return !pinned && (mark.sighting.sequence & landmark_mask_) != 0;
  };
  std::erase_if(landmarks_, can_go);
  while (landmarks_.size() > most_landmarks * 3 / 4) {
    landmark_mask_ = landmark_mask_ * 2 + 1;
    std::erase_if(landmarks_, can_go);
  }
}

std::optional<std::uint64_t> Fingerprints::find(Position position) const noexcept {
  const auto later = std::ranges::upper_bound(earlier_runs_, position, {}, &Run::first);
  const Run& run =
      position >= run_.first || later == earlier_runs_.begin() ? run_ : *std::prev(later);
  if (const std::optional<std::uint64_t> place = place_in(run, position, 1)) {
    return recent_[*place % recent_count];
  }
  const auto position_of = [](const Landmark& mark) {
    return Position{mark.epoch, mark.sighting.sequence};
  };
  const auto mark = std::ranges::lower_bound(landmarks_, position, {}, position_of);
  if (mark != landmarks_.end() && position_of(*mark) == position) {
    return mark->sighting.print;
  }
  return std::nullopt;
}

void Fingerprints::append_to(std::vector<Sighting>& sightings) const {
  for (const Landmark& mark : landmarks_) {
    sightings.push_back(mark.sighting);
  }
  std::ignore = any_recent([&](Position position, std::uint64_t print) {
    if (position.epoch == run_.first.epoch) {
      sightings.push_back({session_, position.sequence, print, false});
    }
    return false;
  });
}

}  // namespace tapeline::feeds
