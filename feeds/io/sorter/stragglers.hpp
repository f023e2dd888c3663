#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace tapeline::feeds {

/// The records that were set aside from an ascending chain because they belong before its end.
///
/// Whatever joins the chain after a straggler is greater than it. So its equals in the chain came
/// first, and merging it in after them is stable.
template <class Type>
class Stragglers {
 public:
  using Record = Type::Record;

  explicit Stragglers(const Type& type) noexcept : type_(&type) {}

  [[nodiscard]] bool empty() const noexcept { return records_.empty(); }
  [[nodiscard]] std::span<const Record> records() const noexcept { return records_; }

  void add(const Record& record, std::span<const Record> chain) {
    records_.push_back(record);
    depth_ = deeper(depth_, record, chain);
  }

  /// `all` is the chain, followed by as much room as there are stragglers. Puts it in order, and
  /// returns about how many places the latest of them was late.
  std::size_t merge_into(std::span<Record> all) {
    // First, so that nothing can fail once records start to move.
    second_.reserve(records_.size());
    const std::size_t depth = depth_ + sort();
    merge_back(all, records_);
    records_.clear();
    depth_ = 0;
    return depth;
  }

 private:
  [[nodiscard]] auto before() const noexcept {
    return [type = type_](const Record& a, const Record& b) { return type->key(a) < type->key(b); };
  }

  // The greater of `depth` and the number of the chain's records that belong after `record`.
  [[nodiscard]] std::size_t deeper(std::size_t depth, const Record& record,
                                   std::span<const Record> chain) const {
    if (depth >= chain.size() || !before()(record, chain[chain.size() - depth - 1])) {
      return depth;
    }
    return static_cast<std::size_t>(chain.end() -
                                    std::upper_bound(chain.begin(), chain.end(), record, before()));
  }

  // Behind one record far in the future, all are stragglers, yet they are nearly in order. So they
  // are split once more, and only the stragglers among them are really sorted.
  std::size_t sort() {
    std::size_t chain = 1;
    std::size_t depth = 0;
    for (const Record& record : std::span(records_).subspan(1)) {
      if (before()(record, records_[chain - 1])) {
        second_.push_back(record);
        depth = deeper(depth, record, std::span(records_).first(chain));
      } else {
        records_[chain++] = record;
      }
    }
    std::stable_sort(second_.begin(), second_.end(), before());
    merge_back(records_, second_);
    second_.clear();
    return depth;
  }

  // From the end, so that only the records that were overtaken move.
  void merge_back(std::span<Record> all, std::span<const Record> late) const {
    const auto is_before = before();
    std::size_t chain = all.size() - late.size();
    for (std::size_t left = late.size(); left > 0; --left) {
      const Record record = late[left - 1];
      for (; chain > 0 && is_before(record, all[chain - 1]); --chain) {
        all[chain + left - 1] = all[chain - 1];
      }
      all[chain + left - 1] = record;
    }
  }

  const Type* type_;
  std::vector<Record> records_;
  std::vector<Record> second_;
  std::size_t depth_ = 0;
};

}  // namespace tapeline::feeds
