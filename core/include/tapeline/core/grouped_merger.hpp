#pragma once

#include <tapeline/core/detail/merge/grouped_engine.hpp>
#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/merge/merger_base.hpp>
#include <tapeline/core/merge_error.hpp>
#include <tapeline/core/merge_options.hpp>

namespace tapeline {

/// A Merger in which each group has its own watermarks and is ordered on its own.
///
/// `GroupOf` gives a record's group: text, an integer, or a struct of them with no padding.
/// Port::advance() and Port::close() speak for every group. A group that one port never sends
/// leaves on those, on `max_hold`, or when the buffer is full.
template <class T, auto KeyOf, auto GroupOf, auto ReceivedOf = nullptr>
class GroupedMerger
    : public detail::MergerBase<detail::RecordKeys<T, KeyOf, ReceivedOf>,
                                detail::GroupedEngine<detail::RecordKeys<T, KeyOf, ReceivedOf>,
                                                      detail::FixedGroup<GroupOf>>> {
 public:
  explicit GroupedMerger(const MergeOptions& options = {}) : GroupedMerger::MergerBase(options) {}
};

}  // namespace tapeline
