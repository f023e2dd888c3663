#define XXH_INLINE_ALL  // The state is then ours to hold, and there is no library to link.
#include "feeds/io/bytes/digest.hpp"

#include <xxhash.h>

namespace tapeline::feeds {

struct Digest::State {
  XXH3_state_t hash;
};

Digest::Digest() : state_(std::make_unique<State>()) { reset(); }

Digest::~Digest() = default;

void Digest::add(std::string_view bytes) noexcept {
  XXH3_64bits_update(&state_->hash, bytes.data(), bytes.size());
}

void Digest::reset() noexcept { XXH3_64bits_reset(&state_->hash); }

std::uint64_t Digest::value() const noexcept { return XXH3_64bits_digest(&state_->hash); }

}  // namespace tapeline::feeds
