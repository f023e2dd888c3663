// A packet's number is shown to be false when another line has its messages under other numbers.

#include <algorithm>
#include <ranges>

#include "feeds/wire/lines/line_arbiter.hpp"

namespace tapeline::feeds {
namespace {

// Of the packets that are held or unconfirmed, of which there can be very many.
constexpr std::size_t most_searched = 1024;

// The number that `other` gives to `message`, or 0.
std::uint64_t number_in(const Frame& other, std::string_view message) {
  const auto found = std::ranges::find(other.messages, message);
  return found == other.messages.end()
             ? 0
             : other.sequence + static_cast<std::uint64_t>(found - other.messages.begin());
}

}  // namespace

bool LineArbiter::is_misnumbered(const LinePacket& packet) const {
  const Frame& frame = *packet.frame;
  if (frame.messages.empty() || epochs_.empty()) {
    return false;
  }
  // Clocks and directories are sent again in each session, so they count only where the line's own
  // numbers have left a hole.
  const bool is_distinctive = std::ranges::any_of(frame.messages, transport_->is_distinctive);
  const bool is_unique = is_distinctive && frame.sequence != 1;
  const Line& line = lines_[packet.line];
  const Position line_was_at =
      line.unconfirmed.empty() ? position_of(line) : line.unconfirmed.front().line_was_at;
  const auto has_them_from = [&](Position at) {
    const Epoch* const epoch = epochs_.find(at.epoch);
    const bool has_its_number = at.sequence == frame.sequence;
    if (epoch == nullptr ||
        (has_its_number && (epoch->session == frame.session || !is_distinctive)) ||
        (at < line_was_at && (has_its_number || !is_unique))) {
      return false;
    }
    return std::ranges::all_of(frame.messages, [&](std::string_view message) {
      const bool is_there =
          delivered_.find(at) == delivered_.print_of(message) || held_.find(at) == message;
      ++at.sequence;
      return is_there;
    });
  };
  if (delivered_.any_with(frame.messages.front(), has_them_from)) {
    return true;
  }
  return std::ranges::any_of(held_.entries() | std::views::take(most_searched), [&](auto& entry) {
    const std::uint64_t number = number_in(entry.second.copy.frame(), frame.messages.front());
    return number != 0 && has_them_from({entry.first.epoch, number});
  });
}

// The first packet that waits would leave the numbering, and a later one of its line carries it on.
bool LineArbiter::is_left_behind(const Line& line) const {
  const Unconfirmed& first = line.unconfirmed.front();
  const Unconfirmed& last = line.unconfirmed.all().back();
  if (!outdates(last.frame(), last.came, first) || place(first.copy.view()).is_plain()) {
    return false;
  }
  const Placement placement = place(last.copy.view());
  return placement.is_plain() && placement.agreement == Agreement::same;
}

// The other line's number is the true one if it is 1, or if a packet of its own adjoins it.
bool LineArbiter::is_refuted_by_waiting(const LinePacket& packet) const {
  const Frame& frame = *packet.frame;
  const auto message = std::ranges::find_if(frame.messages, transport_->is_distinctive);
  const auto renumbers_it = [&](const Frame& other) {
    const std::uint64_t number = number_in(other, *message);
    return number != 0 && (number != number_in(frame, *message) || other.session != frame.session);
  };
  const auto refutes_it = [&](const Line& line) {
    const Frame& suspect = line.suspect.copy.frame();
    if (line.suspect.doubt != Placement::Doubt::none && suspect.sequence == 1 &&
        frame.sequence != 1 && renumbers_it(suspect)) {
      return true;
    }
    const Frame* previous = nullptr;
    for (const Unconfirmed& waiting : line.unconfirmed.all() | std::views::take(most_searched)) {
      const Frame& next = waiting.frame();
      const bool adjoin = previous != nullptr && follows(next, *previous);
      if ((adjoin && renumbers_it(*previous)) ||
          ((adjoin || (next.sequence == 1 && frame.sequence != 1)) && renumbers_it(next))) {
        return true;
      }
      previous = &next;
    }
    return false;
  };
  return message != frame.messages.end() && std::ranges::any_of(lines_, [&](const Line& line) {
           return &line != &lines_[packet.line] && refutes_it(line);
         });
}

}  // namespace tapeline::feeds
