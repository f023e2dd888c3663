#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// What the reason of a `position` status says, which docs/internals/tape.md defines.
struct PositionName {
  std::string selection{};  ///< As TradeSchema::selection_name.
  std::string session{};    ///< Empty if the session has no name, and its start was not seen.
  bool is_resumed = false;  ///< It follows on from its handler's recordings.
  bool has_closed = false;  ///< The venue has ended the session.

  [[nodiscard]] static PositionName of(std::string_view text) {
    const auto next_part = [&text] {
      const std::string_view part = text.substr(0, text.find('/'));
      text.remove_prefix(std::min(text.size(), part.size() + 1));
      return std::string(part);
    };
    PositionName name{next_part(), next_part()};
    const std::string marks = next_part();
    name.is_resumed = marks.find('r') != std::string::npos;
    name.has_closed = marks.find('c') != std::string::npos;
    return name;
  }

  [[nodiscard]] std::string text() const {
    return selection + '/' + session + '/' + (is_resumed ? "r" : "") + (has_closed ? "c" : "");
  }
};

}  // namespace tapeline::feeds
