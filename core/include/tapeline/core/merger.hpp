#pragma once

#include <tapeline/core/detail/merge/engine.hpp>
#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/merge/merger_base.hpp>
#include <tapeline/core/merge_error.hpp>
#include <tapeline/core/merge_options.hpp>

namespace tapeline {

/// Merges feeds into one stream.
///
/// `KeyOf` is a member pointer or a callable that gives a record's key: a number, a std::chrono
/// type or a view of text. `ReceivedOf`, if given, gives its receive time on poll()'s clock.
/// Neither may throw.
///
/// Threads: one consumer owns this object; each producer touches only its own Port.
/// Invariant: records that are not flagged ascend by (key, port, position). One leaves as soon as
/// no open port can still deliver one that sorts before it, or when its hold expires.
///
/// The members are port(), poll(), done(), waiting_on(), next_deadline(), learned_hold() and
/// stats().
template <class T, auto KeyOf, auto ReceivedOf = nullptr>
class Merger
    : public detail::MergerBase<detail::RecordKeys<T, KeyOf, ReceivedOf>,
                                detail::MergeEngine<detail::RecordKeys<T, KeyOf, ReceivedOf>>> {
 public:
  explicit Merger(const MergeOptions& options = {}) : Merger::MergerBase(options) {}
};

}  // namespace tapeline
