#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline {

/// What the cancels and corrections of a whole stream do to its trades, so that Bars can count each
/// trade as it finally stood. Give every record to note(), then every record again to follow(), and
/// then call settle(). Memory grows with the cancels and corrections, and not with the trades.
///
/// Threads: one until it is settled, and then any.
class Busts {
 public:
  /// What became of the trades that are equal to one record in every field.
  struct Outcome {
    std::size_t number = 0;  ///< Below outcomes().
    /// One for each such trade, in their order: as it was corrected, or empty if it was busted.
    std::vector<std::optional<Trade>> trades{};
  };

  /// `names` must outlive it.
  explicit Busts(const NameTable& names);
  Busts(const Busts&) = delete;
  Busts& operator=(const Busts&) = delete;
  ~Busts();

  void note(const Trade& record);
  /// If not, nothing was noted, and the second reading can be skipped.
  [[nodiscard]] bool needs_following() const noexcept;
  void follow(const Trade& record);
  void settle();
  /// How many cancels and corrections named no trade.
  [[nodiscard]] std::size_t unmatched() const noexcept;

  /// Null if the trade stood as it was printed.
  [[nodiscard]] const Outcome* outcome_of(const Trade& trade) const noexcept;
  [[nodiscard]] std::size_t outcomes() const noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline
