#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "feeds/io/bytes/byte_order.hpp"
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
  constexpr std::size_t stripe = 16;
  if (message.size() - stripe > 3 * stripe) [[unlikely]] {
    return message.empty() ? 0 : XXH3_64bits(message.data(), message.size());
  }
  // Four stripes that overlap cover the usual lengths, which follow no pattern that a branch could
  // learn. Each is mixed with constants of its own, so that their order counts.
  const std::size_t last = message.size() - stripe;
  const auto mixed = [&](std::size_t offset, std::uint64_t first, std::uint64_t second) {
    const __uint128_t product =
        __uint128_t{wire::little<std::uint64_t>(message.data() + offset) ^ first} *
        (wire::little<std::uint64_t>(message.data() + offset + 8) ^ second);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  };
  return message.size() + mixed(0, 0x9e37'79b9'7f4a'7c15U, 0xf39c'c060'5ced'c834U) +
         mixed(std::min(stripe, last), 0x1082'276b'f3a2'7251U, 0xf86c'6a11'd0c1'8e95U) +
         mixed(std::min(2 * stripe, last), 0x2767'f0b1'53d2'7b7fU, 0x0347'045b'5bf1'827fU) +
         mixed(last, 0xb7e1'5162'8aed'2a6aU, 0xbf71'5880'9cf4'f3c7U);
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

[[gnu::flatten]] void Fingerprints::add(const Frame::Session& session, Position first,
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

[[gnu::noinline]] void Fingerprints::add_landmark(Position position, std::string_view message,
                                                  std::uint64_t print) {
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

[[gnu::flatten]] bool Fingerprints::has_all(
    Position first, std::span<const std::string_view> messages) const noexcept {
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
