#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <tapeline/core/loss.hpp>
#include <tapeline/core/names.hpp>

namespace tapeline::feeds {

/// Lets an output give each loss once. One loss may come by two branches of a job, or from two
/// inputs that carry it, such as the partitions of a subject. It never allocates after it is made.
class RecentLosses {
 public:
  /// The names must outlive it.
  explicit RecentLosses(const NameTable& names) : names_(&names) { recent_.reserve(most); }

  /// Takes note of a status record, and says whether it is the first of its copies.
  [[nodiscard]] bool admits(const Trade& record) {
    if (!is_loss(status_in(record).kind)) {
      return true;
    }
    const Seen seen{{names_->instrument(record.instrument).symbol, record.price, record.size,
                     record.trade_id, record.seq},
                    record.instrument};
    bool is_new = true;
    for (const Seen& earlier : recent_) {
      if (earlier.loss == seen.loss && earlier.carrier == seen.carrier) {
        return false;
      }
      is_new = is_new && earlier.loss != seen.loss;
    }
    counted_again_ += is_new ? 0 : missing_in(status_in(record));
    (recent_.size() < most ? recent_.emplace_back() : recent_[oldest_++ % most]) = seen;
    return is_new;
  }

  /// How much of what the inputs say is missing was said by an earlier input too.
  [[nodiscard]] std::uint64_t counted_again() const noexcept { return counted_again_; }

 private:
  // Copies of a loss have the same times, so few others come between them.
  static constexpr std::size_t most = 1024;

  struct Loss {
    std::string_view subject;
    std::int64_t time = 0;
    std::int64_t kind_and_occurrence = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    friend bool operator==(const Loss& a, const Loss& b) noexcept {
      return a.time == b.time && a.first == b.first && a.last == b.last &&
             a.kind_and_occurrence == b.kind_and_occurrence && a.subject == b.subject;
    }
  };
  struct Seen {
    Loss loss;
    std::uint32_t carrier = 0;  ///< Each input, and each tape of one, numbers the subject anew.
  };

  const NameTable* names_;
  std::vector<Seen> recent_;
  std::size_t oldest_ = 0;
  std::uint64_t counted_again_ = 0;
};

}  // namespace tapeline::feeds
