#pragma once

#include <atomic>
#include <cstdint>
#include <source_location>

#include <tapeline/core/item.hpp>

#include "model_check/order_sites.hpp"
#include "model_check/relacy.hpp"

namespace tapeline::model_check {

/// The ring's Memory policy under Relacy: atomic loads may be stale, and plain accesses that
/// nothing orders are reported as races.
struct RelacyMemory {
  /// The reader loads a stamp atomically to find an item, and then plainly to use it. `plain`
  /// stands for the second kind of access, which must not race with the next lap's store.
  struct Word {
    rl::atomic<std::uint64_t> atomic{0};
    rl::var<std::uint64_t> plain{0};
  };

  template <class T>
  struct Slot {
    rl::var<T> payload;  ///< A record or a mark's key, which share their bytes in an Item.
    struct {
      Word bits;
    } stamp;
  };

  /// Both ends write to the slots that they take to be their own, so any that is not is a race.
  struct Ownership {
    static bool favours_dirty_lines() { return true; }
    static bool wants_dirty_lines() { return true; }
    static void note_writer() {}
    template <class T>
    static void dirty(const Slot<T>& slot,
                      std::source_location where = std::source_location::current()) {
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): as in the native policy
      const_cast<Slot<T>&>(slot).payload(at(where)).store(T{});
    }
  };

  /// Set for the length of a search.
  static inline OrderSites* sites = nullptr;

  static std::uint64_t load(const Word& word, std::memory_order order,
                            std::source_location where = std::source_location::current()) {
    return word.atomic.load(translate(sites->visit(where, order)), at(where));
  }
  static void store(Word& word, std::uint64_t value, std::memory_order order,
                    std::source_location where = std::source_location::current()) {
    word.plain(at(where)).store(value);
    word.atomic.store(value, translate(sites->visit(where, order)), at(where));
  }
  template <class T>
  static void write_record(Slot<T>& slot, const T& value,
                           std::source_location where = std::source_location::current()) {
    slot.payload(at(where)).store(value);
  }
  template <class T>
  static void write_mark(Slot<T>& slot, const BasicMark<T>& mark,
                         std::source_location where = std::source_location::current()) {
    slot.payload(at(where)).store(mark.key);
  }

 private:
  static rl::memory_order translate(std::memory_order order) noexcept {
    switch (order) {
      case std::memory_order_relaxed:
        return rl::mo_relaxed;
      case std::memory_order_consume:
        return rl::mo_consume;
      case std::memory_order_acquire:
        return rl::mo_acquire;
      case std::memory_order_release:
        return rl::mo_release;
      case std::memory_order_acq_rel:
        return rl::mo_acq_rel;
      case std::memory_order_seq_cst:
        break;
    }
    return rl::mo_seq_cst;
  }
};

}  // namespace tapeline::model_check
