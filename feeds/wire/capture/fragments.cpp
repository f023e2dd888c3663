#include "feeds/wire/capture/fragments.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t units_in(std::size_t size) noexcept {
  return (size + Fragment::unit - 1) / Fragment::unit;
}

}  // namespace

bool Reassembler::Assembly::is_whole() const noexcept {
  return has_last && unit_count == units_in(reach);
}

bool Reassembler::Assembly::has_expired(Moment now) const noexcept {
  const auto [earlier, later] = std::minmax(began.time, now.time);
  return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier) >
             longest_wait_nanoseconds ||
         now.packet - began.packet > longest_wait_packets;
}

bool Reassembler::Assembly::contradicts(const Fragment& fragment) const noexcept {
  if ((has_last && fragment.end() > reach) || (fragment.is_last && fragment.end() < reach)) {
    return true;
  }
  for (std::size_t at = 0; at < fragment.bytes.size(); at += Fragment::unit) {
    const std::string_view piece = fragment.bytes.substr(at, Fragment::unit);
    if (units[(fragment.offset + at) / Fragment::unit] &&
        std::string_view(bytes).substr(fragment.offset + at, piece.size()) != piece) {
      return true;
    }
  }
  return false;
}

void Reassembler::Assembly::put(const Fragment& fragment) {
  is_echo = is_echo && fragment.end() <= bytes.size() &&
            std::string_view(bytes).substr(fragment.offset).starts_with(fragment.bytes);
  bytes.resize(std::max(bytes.size(), fragment.end()));
  fragment.bytes.copy(bytes.data() + fragment.offset, fragment.bytes.size());
  for (std::size_t unit = units_in(fragment.offset); unit < units_in(fragment.end()); ++unit) {
    unit_count += units[unit] ? 0U : 1U;
    units[unit] = true;
  }
  reach = std::max(reach, fragment.end());
  fcs = std::max(fcs, fragment.fcs);
  has_last = has_last || fragment.is_last;
}

Reassembler::Progress Reassembler::add(const Fragment& fragment, Moment now) {
  Assembly& assembly = assembly_for(fragment, now);
  assembly.put(fragment);
  const std::string_view bytes = std::string_view(assembly.bytes).substr(0, assembly.reach);
  Progress progress{.fcs = assembly.fcs};
  if (assembly.units[0] && bytes.size() >= 4) {
    progress.port = wire::big<std::uint16_t>(bytes, 2);
  }
  if (assembly.is_whole()) {
    progress.whole = bytes;
  }
  return progress;
}

std::uint64_t Reassembler::incomplete() const noexcept {
  return given_up_ +
         static_cast<std::uint64_t>(std::ranges::count_if(assemblies_, &Assembly::lacks_pieces));
}

Reassembler::Assembly& Reassembler::assembly_for(const Fragment& fragment, Moment now) {
  if (const auto known = std::ranges::find(assemblies_, fragment.key, &Assembly::key);
      known != assemblies_.end()) {
    const bool expired = known->has_expired(now);
    if (expired || known->is_whole() || known->contradicts(fragment)) {
      restart(*known, now, !expired && known->is_whole());
    }
    return *known;
  }
  if (assemblies_.size() < most_open) {
    return assemblies_.emplace_back(Assembly{.key = fragment.key, .began = now});
  }
  Assembly& least_needed = *std::ranges::min_element(assemblies_, {}, [](const Assembly& assembly) {
    return std::pair(assembly.lacks_pieces(), assembly.began.packet);
  });
  restart(least_needed, now, false);
  least_needed.key = fragment.key;
  return least_needed;
}

void Reassembler::restart(Assembly& assembly, Moment now, bool may_echo) noexcept {
  given_up_ += assembly.lacks_pieces() ? 1U : 0U;
  assembly.began = now;
  assembly.units.reset();
  assembly.reach = 0;
  assembly.unit_count = 0;
  assembly.fcs = Checksum::none;
  assembly.has_last = false;
  assembly.is_echo = may_echo;
}

}  // namespace tapeline::feeds
