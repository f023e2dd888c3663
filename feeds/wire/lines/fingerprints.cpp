#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/fingerprints.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t recent_count = 4096;
constexpr std::size_t most_landmarks = 4096;
constexpr std::size_t opening_count = 64;

static_assert((Epochs::most_kept + 1) * opening_count < most_landmarks / 2,
              "thinning must always be able to make room");

}  // namespace

std::uint64_t fingerprint(std::string_view message) noexcept {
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
    sightings.push_back(
        {session, sequence++, fingerprint(message), transport.is_distinctive(message)});
  }
}

Fingerprints::Fingerprints(const Transport& transport)
    : transport_(&transport), recent_(recent_count) {
  landmarks_.reserve(most_landmarks);
}

void Fingerprints::add(const Frame::Session& session, Position first,
                       std::span<const std::string_view> messages) {
  if (first.epoch != epoch_) [[unlikely]] {
    epoch_ = first.epoch;
    session_ = fingerprint(session);
    opening_left_ = opening_count;
  }
  Position position = first;
  for (const std::string_view message : messages) {
    const std::uint64_t print = fingerprint(message);
    recent_[position.sequence % recent_count] = {position, print};
    if ((position.sequence & landmark_mask_) == 0 || opening_left_ > 0) [[unlikely]] {
      add_landmark(position, message, print);
    }
    ++position.sequence;
  }
}

void Fingerprints::add_landmark(Position position, std::string_view message, std::uint64_t print) {
  const bool opens_epoch = opening_left_ > 0;
  opening_left_ -= opens_epoch ? 1 : 0;
  landmarks_.push_back({position.epoch,
                        {session_, position.sequence, print, transport_->is_distinctive(message)},
                        opens_epoch});
  if (landmarks_.size() < most_landmarks) {
    return;
  }
  const auto can_go = [this](const Landmark& mark) {
    const bool pinned = mark.opens_epoch && epoch_ - mark.epoch <= Epochs::most_kept;
    return !pinned && (mark.sighting.sequence & landmark_mask_) != 0;
  };
  std::erase_if(landmarks_, can_go);
  while (landmarks_.size() > most_landmarks * 3 / 4) {
    landmark_mask_ = landmark_mask_ * 2 + 1;
    std::erase_if(landmarks_, can_go);
  }
}

std::optional<std::uint64_t> Fingerprints::find(Position position) const noexcept {
  const Recent& recent = recent_[position.sequence % recent_count];
  if (recent.position == position) {
    return recent.print;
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

bool Fingerprints::has_all(Position first,
                           std::span<const std::string_view> messages) const noexcept {
  for (const std::string_view message : messages) {
    const Recent& recent = recent_[first.sequence % recent_count];
    if (recent.position != first || recent.print != fingerprint(message)) {
      return false;
    }
    ++first.sequence;
  }
  return true;
}

void Fingerprints::append_to(std::vector<Sighting>& sightings) const {
  if (epoch_ == 0) {
    return;
  }
  for (const Landmark& mark : landmarks_) {
    sightings.push_back(mark.sighting);
  }
  for (const Recent& recent : recent_) {
    if (recent.position.epoch == epoch_) {
      sightings.push_back({session_, recent.position.sequence, recent.print, false});
    }
  }
}

}  // namespace tapeline::feeds
