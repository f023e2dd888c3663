#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "feeds/io/input/findings.hpp"
#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {

/// What a capture can hold besides packets, their times and their interfaces.
enum class Extra : std::uint8_t {
  comments,
  packet_options,
  fcs_length,
  statistics,
  host_names,
  other_blocks,
};

/// A packet's time was not used just as it was written.
enum class OddTime : std::uint8_t { missing, too_fine, overfull, out_of_range };

/// What has been met in one input, over all its sections.
class Inventory {
 public:
  explicit Inventory(Findings& findings) noexcept : findings_(&findings) {}

  void add_format(std::string name) { formats_.insert(std::move(name)); }
  /// `number` is its place in its section. One that a later section repeats is the same object.
  [[nodiscard]] const Interface* add_interface(std::size_t number, const Interface& interface,
                                               std::string time_unit);
  void pass_over(Extra extra) noexcept { extras_[static_cast<std::size_t>(extra)] = true; }
  /// Tells the user about the first packet of each kind.
  void report(OddTime oddity, std::uint64_t offset);

  [[nodiscard]] std::string description() const;
  [[nodiscard]] std::string passed_over() const;

  /// Of the latest packet, for a next one that has none.
  std::int64_t last_time = 0;

 private:
  using InterfaceKey = std::tuple<std::size_t, std::uint16_t, std::uint32_t, std::string>;

  Findings* findings_;
  std::map<InterfaceKey, Interface> interfaces_;
  std::set<std::string> formats_;
  std::set<std::string> time_units_;
  std::set<std::string> link_types_;
  std::bitset<8> extras_;
  std::bitset<8> reported_;
};

}  // namespace tapeline::feeds
