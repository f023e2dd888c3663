#include "feeds/wire/capture/inventory.hpp"

#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace tapeline::feeds {
namespace {

// In the order of the enumeration.
constexpr std::array<std::string_view, 6> extra_words{"comments",    "packet options",
                                                      "FCS lengths", "interface statistics",
                                                      "host names",  "blocks of other kinds"};

/// "a, b and c".
std::string listed(const auto& words) {
  std::string text;
  std::size_t left = words.size();
  for (const auto& one : words) {
    text += one;
    if (--left > 0) {
      text += left == 1 ? " and " : ", ";
    }
  }
  return text;
}

std::string_view sentence_for(OddTime oddity) noexcept {
  switch (oddity) {
    case OddTime::missing:
      return "this packet has no time, so it takes that of the packet before it, or 0.";
    case OddTime::too_fine:
      return "this packet's time is finer than a nanosecond, and was rounded down.";
    case OddTime::overfull:
      return "this packet's fraction of a second is a second or more, and was added to its "
             "seconds. Check the tool that wrote the capture.";
    case OddTime::out_of_range:
      break;
  }
  return "this packet's time is outside the years 1677 to 2262, so it is lost and the packet takes "
         "that of the one before it, or 0. Copy the file again, or pass <<allow-loss>>.";
}

}  // namespace

const Interface* Inventory::add_interface(std::size_t number, const Interface& interface,
                                          std::string time_unit) {
  time_units_.insert(std::move(time_unit));
  link_types_.insert(link_type_name(interface.link_type));
  InterfaceKey key{number, interface.link_type, interface.snap_length, interface.name};
  return &interfaces_.try_emplace(std::move(key), interface).first->second;
}

void Inventory::report(OddTime oddity, std::uint64_t offset) {
  if (reported_[static_cast<std::size_t>(oddity)]) {
    return;
  }
  reported_[static_cast<std::size_t>(oddity)] = true;
  std::string sentence =
      fmt::format("byte {}: {} Later ones like it are not listed.", offset, sentence_for(oddity));
  if (oddity == OddTime::out_of_range) {
    findings_->loss(std::move(sentence));
  } else {
    findings_->note(std::move(sentence));
  }
}

std::string Inventory::description() const {
  if (interfaces_.empty()) {
    return listed(formats_);
  }
  return fmt::format("{}, {}, {}", listed(formats_), listed(time_units_), listed(link_types_));
}

std::string Inventory::passed_over() const {
  std::vector<std::string_view> words;
  for (std::size_t extra = 0; extra < extra_words.size(); ++extra) {
    if (extras_[extra]) {
      words.push_back(extra_words[extra]);
    }
  }
  return listed(words);
}

}  // namespace tapeline::feeds
